"""The natural effects, draw by draw, from the four means r[..., z, z'] (Robins and Greenland, 1992; Pearl, 2001)."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

import numpy as np

from dpmed.data.trial import Trial
from dpmed.estimands.estimand import Estimand, Regime
from dpmed.models.curves import SPILLOVER
from dpmed.models.posterior import Posterior
from dpmed.models.sets import widened
from dpmed.spec.sensitivity import Scale, is_additive

CONTRASTS: dict[str, tuple[Regime, Regime]] = {
    "total": ((1, 1), (0, 0)),
    "nde": ((1, 0), (0, 0)),
    "nie": ((1, 1), (1, 0)),
    "nde_total": ((1, 1), (0, 1)),
    "nie_pure": ((0, 1), (0, 0)),
}
# The two ways of splitting the total: it, the direct effect and the indirect one.
USUAL_EFFECTS, OTHER_EFFECTS = ("total", "nde", "nie"), ("total", "nde_total", "nie_pure")
SENSITIVE_EFFECTS = ("nie", "nde")  # those shown under hidden confounding, which cannot move the total
NIE_PARTS = ("nie_individual", "nie_spillover")  # where clusters were randomised
PROPORTION = "proportion_mediated"
MEANS: dict[str, Regime] = {"r00": (0, 0), "r10": (1, 0), "r01": (0, 1), "r11": (1, 1)}


def no_effect(scale: Scale) -> float:
    return 0.0 if is_additive(scale) else 1.0


def mean_draws(means: np.ndarray) -> dict[str, np.ndarray]:
    return {name: means[..., arm, mediator_arm] for name, (arm, mediator_arm) in MEANS.items()}


def scale_in(trial: Trial, scale: Scale) -> Scale | float:
    """As `compared` takes it: the standardised one is the SD by which differences are divided."""
    return trial.standard_unit if scale == "standardised" else scale


def less(whole: np.ndarray, part: np.ndarray, scale: Scale) -> np.ndarray:
    """One effect without another."""
    return whole - part if is_additive(scale) else whole / part


def compared(first: np.ndarray, second: np.ndarray, scale: Scale | float) -> np.ndarray:
    assert scale != "standardised", "see scale_in"
    if is_additive(scale):
        return (first - second) / (1 if isinstance(scale, str) else scale)
    # Draws are stored in single precision, in which a risk can round to exactly 0 or 1.
    means = np.clip([first, second], 1e-30, 1 - 1e-9 if scale in ("odds_ratio", "hazard_ratio") else None)
    first, second = (
        means / (1 - means) if scale == "odds_ratio" else -np.log1p(-means) if scale == "hazard_ratio" else means
    )
    return first / second


def contrast_draws(means: np.ndarray, scale: Scale | float = "difference") -> dict[str, np.ndarray]:
    return {
        name: compared(means[..., *first], means[..., *second], scale) for name, (first, second) in CONTRASTS.items()
    }


def _split_draws(trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale | float) -> dict[str, np.ndarray]:
    """Through the mean with a person's own mediator at its control value, and the cluster's at its active one."""
    if SPILLOVER not in posterior.arrays:
        return {}
    between = (means[:, 1, 0] + widened(posterior.arrays[SPILLOVER], posterior.sets)).clip(*trial.family.limits)
    parts = compared(means[:, 1, 1], between, scale), compared(between, means[:, 1, 0], scale)
    return dict(zip(NIE_PARTS, parts, strict=True))


class Natural(Estimand):
    is_effect_of_treatment = True
    labels = MappingProxyType(
        {
            "total": "Total effect",
            "nde": "Direct effect (NDE)",
            "nie": "Indirect effect (NIE)",
            "nde_total": "Total direct effect",
            "nie_pure": "Pure indirect effect",
            PROPORTION: "Proportion mediated",
            "nie_individual": "Indirect effect through a person's own mediator",
            "nie_spillover": "Spillover through the cluster's mediators",
        }
    )
    without_moments = (PROPORTION,)

    def resting_on(self, regime: Regime) -> set[str]:
        """The mean's own row too."""
        rows = {name for name, pair in CONTRASTS.items() if regime in pair}
        rows |= {PROPORTION, *NIE_PARTS} if "nie" in rows else set()
        return rows | {name for name, own in MEANS.items() if own == regime}

    def by_median(self, scale: Scale, rows: Collection[str] = ()) -> Collection[str]:
        return (PROPORTION,) if is_additive(scale) else self.labels

    def references(self, scale: Scale, rows: Collection[str] = ()) -> Mapping[str, float]:
        return dict.fromkeys((*CONTRASTS, *NIE_PARTS), no_effect(scale))

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        """The proportion mediated is a share of the difference, whatever the scale of the other rows."""
        differences = contrast_draws(means)
        with np.errstate(divide="ignore", invalid="ignore"):
            proportion = {PROPORTION: differences["nie"] / differences["total"]}
        own = scale_in(trial, scale)
        return contrast_draws(means, own) | proportion | _split_draws(trial, posterior, means, own)


NATURAL = Natural()
