"""How much a person's indirect effect, Y(1, M1) − Y(1, M0), varies between people, with and without Assumption 5."""

from dataclasses import dataclass

import numpy as np

from dpmed.estimands.natural import contrast_draws
from dpmed.sensitivity.blocks import blocks
from dpmed.sensitivity.counterfactuals import Counterfactuals
from dpmed.sensitivity.pairs import pair_sums
from dpmed.spec import Sensitivity

FEWEST_PAIRS = 1024
PAIRS_IN_ALL = 2**18


@dataclass(frozen=True, eq=False)
class BetweenPeople:
    """Arrays are [draw], or [draw, θ]. "Discordant" is the share of people whose two treated outcomes differ."""

    thetas: np.ndarray
    nie: np.ndarray
    discordant: np.ndarray  # under Assumption 5, as the supplement has it
    discordant_in_ties: np.ndarray  # the part of that which is impossible, since M0 = M1
    difference: np.ndarray  # [draw, θ]
    difference_outside_ties: np.ndarray  # [draw, θ]
    sharp_bound: np.ndarray
    cauchy_schwarz_bound: np.ndarray
    tied_share: np.ndarray

    def variances(self, theta: int = 0) -> dict[str, np.ndarray]:
        """The supplement's comparison, at one entry of `thetas`."""
        independent = self.discordant - self.nie**2
        return {
            "variance_independent": independent,
            "variance_correlated": independent - self.difference[:, theta],
            "difference": self.difference[:, theta],
            "cauchy_schwarz_bound": self.cauchy_schwarz_bound,
            "sharp_bound": self.sharp_bound,
        }

    def in_practice(self, theta: int = 0) -> dict[str, dict[str, np.ndarray]]:
        """Who gains and who loses the event, counting a person with M0 = M1 as having one outcome."""
        independent = self.discordant - self.discordant_in_ties
        cases = {"independent": independent, "correlated": independent - self.difference_outside_ties[:, theta]}
        shares = {case: np.maximum(discordant, abs(self.nie)) for case, discordant in cases.items()}
        return {
            case: {"gain": (share + self.nie) / 2, "loss": (share - self.nie) / 2, "variance": share - self.nie**2}
            for case, share in shares.items()
        }


def between_people(worlds: Counterfactuals, settings: Sensitivity, thetas: np.ndarray) -> BetweenPeople:
    shares, lattice = worlds.posterior.shares, worlds.trial.lattice
    assumed = np.column_stack(
        [worlds.per_draw(settings, name) for name in ("chi", "epsilon", "rho")]
        + [worlds.uniforms(name) for name in ("first_offset", "second_offset")]
    )
    sums, gains = np.empty((len(shares), 5)), np.empty((len(shares), 2, len(thetas)))
    for block in blocks(len(shares)):
        sums[block], gains[block] = pair_sums(
            shares[block],
            worlds.shifted_outcomes(settings, block),
            lattice.values,
            lattice.single,
            assumed[block],
            settings.tilt == "odds",
            thetas,
            max(FEWEST_PAIRS, PAIRS_IN_ALL // len(shares)),
        )
    discordant, in_ties, sharp, loose, tied = sums.T
    nie = contrast_draws(worlds.means(settings))["nie"]
    # Rounding must not carry the difference past the bound that it reaches at θ = 1.
    difference = np.minimum(gains[:, 0], sharp[:, np.newaxis])
    return BetweenPeople(thetas, nie, discordant, in_ties, difference, gains[:, 1], sharp, loose, tied)
