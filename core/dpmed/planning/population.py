"""The people whom a scenario describes, and the true effects among them."""

from collections.abc import Callable, Sequence
from math import floor, log

import numpy as np

from dpmed.errors import InputError, Offer
from dpmed.estimands.natural import NIE_PARTS, USUAL_EFFECTS, compared, contrast_draws
from dpmed.numbers import brief
from dpmed.planning.mediators import Coefficients, mediator_of
from dpmed.planning.outcomes import OUTCOMES, rounded_up
from dpmed.planning.quadrature import COARSE, FINE, Predictor, normal, root
from dpmed.spec.planning import CLUSTER_TERMS, Scenario
from dpmed.spec.sensitivity import Scale

STRONGEST_RATIO = 20  # for one SD of the mediator, or for the arm
SDS_TRIED = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)  # of a part of the predictor
SETTLED = 1e-4
MOST_ROUNDS = 30
SMALL_STEP = 1e-4


def _check_design(scenario: Scenario) -> None:
    for term, whose in (("effect_on_mediator", "treatment's"), ("effect_on_outcome", "mediator's")):
        if getattr(scenario, term) is None:
            raise InputError(f"The {whose} {term.replace('_on_', ' on the ')} must be given.", field=term)
    for term in () if scenario.cluster_size else scenario.given(CLUSTER_TERMS):
        raise InputError(f"{term} is for clusters.", field=term, fix="Give their size too, or leave it out.")
    if scenario.cluster_size and scenario.icc is None:
        raise InputError("Clusters need the outcome's intraclass correlation.", field="icc")
    if scenario.spillover is not None and scenario.arrangement != "randomised":
        raise InputError("The analysis finds a spillover only where clusters are randomised.", field="spillover")


class Population:
    """Refuses a scenario that no people could fit. `baseline_sd` and `cluster_sd` are parts of the predictor."""

    def __init__(self, scenario: Scenario) -> None:
        _check_design(scenario)
        self.scenario, self.mediator, self.outcome = scenario, mediator_of(scenario), OUTCOMES[scenario.kind](scenario)
        self.mediator.check(on_mediator := scenario.effect_on_mediator or 0.0)
        self.effects = Coefficients(
            on_mediator,
            self._coefficient("effect_on_outcome", self.mediator.sd),
            self._coefficient("direct_effect", None),
            self._coefficient("spillover", self.mediator.sd),
        )
        self.baseline_sd = self.cluster_sd = 0.0
        self.unit = self.outcome.unit(mediator_alone := self._predictor(self.effects))
        self.outcome.check(self.outcome.level(mediator_alone), mediator_alone)
        self._calibrate()
        self.control = self._predictor(self.effects)
        self.level = self.outcome.level(self.control)
        self.outcome.check(self.level, self.control)

    def _coefficient(self, term: str, per_sd: float | None) -> float:
        value, ratio = getattr(self.scenario, term), self.outcome.ratio
        if value is None or not ratio:
            return value or 0.0
        if value <= 0:
            text = f"For {self.outcome.noun}, {term} is the {ratio}, which cannot be {brief(value)}."
            raise InputError(text, field=term, fix="No effect is 1.")
        if abs(log(value)) * (per_sd or 1) > log(STRONGEST_RATIO):
            per = f" for one unit of a mediator whose SD is {brief(per_sd)}" if per_sd else ""
            raise InputError(
                f"The {ratio} of {brief(value)}{per} is too strong to plan for.",
                field=term,
                fix=f"The limit is {STRONGEST_RATIO} or 1/{STRONGEST_RATIO}{' for one SD' * bool(per_sd)}."
                + " If your ratio is for one SD, give the mediator in SDs." * (per_sd not in (None, 1)),
            )
        return log(value)

    def _predictor(self, effects: Coefficients, arms: Sequence[int] = (0, 0, 0), count: int = FINE) -> Predictor:
        """`arms` are the one given, the one that sets a person's mediator, and the one that sets the cluster's."""
        mean = effects.shift + effects.direct * arms[0]
        apart = normal(mean, self.cluster_sd, self.baseline_sd, count)
        together = normal(mean, 0, float(np.hypot(self.cluster_sd, self.baseline_sd)), count)
        mediated = self.mediator.in_predictor(effects, arms[1], arms[2], count)
        return Predictor.of(mediated, apart if count == COARSE else together)

    def _correlations(self, count: int) -> tuple[float, float]:
        """The control arm's outcome with baseline (by Stein's lemma) and, given `COARSE`, within a cluster."""
        control, step = self._predictor(self.effects, count=count), SMALL_STEP * self.unit
        level = self.outcome.level(self._predictor(self.effects))
        mean, variance = self.outcome.moments(level, control.mediated, control.rest)
        total = control.variance(mean) + control.mean(variance)
        slope = control.mean(self.outcome.moments(level, control.mediated, control.rest + step)[0] - mean) / step
        return self.baseline_sd * slope / total**0.5, control.variance_between_clusters(mean) / total

    def _solve(self, part: str, term: str, found: Callable[[], float], what: str) -> None:
        """Set that SD so that the outcome has the correlation that the protocol gives."""

        def at(sd: float) -> float:
            setattr(self, part, sd)
            return found()

        wanted, reached = getattr(self.scenario, term), [at(0.0)]
        if reached[0] > wanted + SETTLED:
            least = rounded_up(reached[0])
            raise InputError(
                f"Through the mediator alone the outcome has an {what} of {brief(reached[0])}, which is more than "
                f"{brief(wanted)}.",
                field=term,
                fix="Give a larger one, or a smaller one for the mediator.",
                offers=[Offer(f"Use {brief(least)}", {term: least})],
            )
        for sd in SDS_TRIED if reached[0] < wanted else ():
            reached.append(at(sd * self.unit))
            if reached[-1] >= wanted:
                setattr(self, part, root(at, wanted, 0, sd * self.unit))
                return
        if reached[0] < wanted:
            most = floor(95 * max(reached)) / 100
            raise InputError(
                f"With these terms, {self.outcome.noun} cannot have an {what} of {brief(wanted)}.",
                field=term,
                fix=f"It can be about {brief(most)} at most.",
                offers=[Offer(f"Use {brief(most)}", {term: most})],
            )

    def _calibrate(self) -> None:
        """Each SD moves the other's correlation a little, so they are solved in turn."""
        baseline, clustered = self.scenario.outcome_baseline_correlation, self.scenario.cluster_size
        for _ in range(MOST_ROUNDS):
            if baseline:
                what = "observed correlation with baseline"
                self._solve("baseline_sd", "outcome_baseline_correlation", lambda: self._correlations(FINE)[0], what)
            if clustered:
                self._solve("cluster_sd", "icc", lambda: self._correlations(COARSE)[1], "intraclass correlation")
            if not (baseline and clustered) or abs(self._correlations(FINE)[0] - baseline) < SETTLED:
                return
        raise InputError("No outcome has both that correlation with baseline and that within clusters.", field="icc")

    def mean(self, arms: Sequence[int], effects: Coefficients | None = None) -> float:
        predictor = self._predictor(effects or self.effects, arms)
        return predictor.mean(self.outcome.mean(self.level, predictor.mediated, predictor.rest))

    def means(self) -> np.ndarray:
        """r[z, z']"""
        return np.array([[self.mean((arm, other, other)) for other in (0, 1)] for arm in (0, 1)])

    @property
    def is_split(self) -> bool:
        return self.scenario.arrangement == "randomised"

    def implied(self, scale: Scale = "difference") -> dict[str, float]:
        """The total, direct and indirect effects, and any parts of the last."""
        if scale == "standardised":
            return {name: value / self.unit for name, value in self.implied().items()}
        means, found = self.means(), {}
        if self.is_split:
            between = np.array(self.mean((1, 0, 1)))
            parts = compared(means[1, 1], between, scale), compared(between, means[1, 0], scale)
            found = dict(zip(NIE_PARTS, parts, strict=True))
        contrasts = contrast_draws(means, scale)
        return {
            name: float(value) for name, value in ({name: contrasts[name] for name in USUAL_EFFECTS} | found).items()
        }

    def matching(self, draw: Sequence[float]) -> Coefficients:
        """Those that give the effects of one of a `Pilot`'s draws, or come as near as `STRONGEST_RATIO` allows."""
        on_mediator, shift, direct, slope, own_slope = draw
        # Where the mediator does not move, the indirect effect would not tell its slope.
        moved = float(np.copysign(max(abs(on_mediator), 1e-3 * self.mediator.sd), on_mediator))
        control, per_sd = self.mean((0, 0, 0)), self.mediator.sd / moved
        step = self.effects._replace(shift=SMALL_STEP * self.unit)
        scale = abs(self.mean((0, 0, 0), step) - control) / SMALL_STEP
        units = self.unit * np.array([1 / self.mediator.sd, 1, 1 / self.mediator.sd, 1])

        def misses(scaled: np.ndarray) -> np.ndarray:
            effects = Coefficients(moved, *scaled * units)
            r00, r10, r11 = (self.mean(arms, effects) for arms in ((0, 0, 0), (1, 0, 0), (1, 1, 1)))
            own = (r11 - self.mean((1, 0, 1), effects) - moved * own_slope) * per_sd if self.is_split else None
            found = [r00 - control - shift, r10 - r00 - direct, (r11 - r10 - moved * slope) * per_sd]
            return np.array([*found, scaled[2] * scale if own is None else own]) / scale

        from scipy.optimize import least_squares  # slow to import, and an analysis loads this module too

        limit = 0.99 * log(STRONGEST_RATIO) if self.outcome.ratio else np.inf
        start = np.clip(self.effects[1:] / units, -limit, limit)
        slope, direct, spillover, shift = least_squares(misses, start, bounds=(-limit, limit), gtol=1e-7).x * units
        return Coefficients(on_mediator, slope, direct, spillover * self.is_split, shift)
