"""Each kind of outcome in a planned trial: its terms, its true means, and how it is simulated.

A protocol's risks, SDs and correlations are of whole arms, whereas its ratios compare like with like. So the
parameters of each kind, its `level`, are solved for, until the control arm as a whole is as the protocol says.
"""

from abc import ABC, abstractmethod
from math import ceil, sqrt
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, exprel

from dpmed.errors import InputError, Offer
from dpmed.numbers import brief, significant_decimals
from dpmed.outcomes import FAMILIES, Family
from dpmed.outcomes.ordinal import AtOrAbove
from dpmed.outcomes.time_to_event.family import RestrictedMean
from dpmed.planning.quadrature import Predictor, root
from dpmed.spec.planning import FAMILY_TERMS, OUTCOME_TERMS, Scenario

Array = np.ndarray
REACH = 60  # of a log odds or a log hazard
LEAST_ERROR_SHARE = 0.01
LARGEST_MEAN_COUNT = 1e6
HIGHEST_RISK = 0.9995
SHARES_OFF_BY = 0.011  # as when they were rounded
EVENT, COMPETING = 1, 2


def rounded_up(value: float) -> float:
    """To two significant digits."""
    step = 10 ** significant_decimals(value)
    return ceil(value * step) / step


class Outcome(ABC):
    """Its methods take the predictor in two parts, `mediated` and `rest`, since an early event has only the second."""

    ratio: ClassVar[str] = ""  # what its effects are stated as, unless they are differences
    needs: ClassVar[dict[str, str]] = {}
    censors: ClassVar[bool] = False  # whether those who drop out still give an outcome

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.noun = scenario, FAMILIES[scenario.kind].noun
        for term in scenario.given(FAMILY_TERMS):
            if term not in OUTCOME_TERMS[scenario.kind]:
                owners = " or ".join(FAMILIES[kind].noun for kind, terms in OUTCOME_TERMS.items() if term in terms)
                fix = f"Leave {term} out, or change the type of the outcome."
                raise InputError(f"{term} is for {owners}, and this is {self.noun}.", field=term, fix=fix)
        for term, what in self.needs.items():
            if not scenario.given((term,)):
                raise InputError(f"{self.noun.capitalize()} needs {what}.", field=term)

    @property
    def roles(self) -> dict[str, Any]:
        """Its settings in the analysis."""
        return {}

    @property
    def family(self) -> Family:
        """Which speaks of the mean that is compared."""
        return FAMILIES[self.scenario.kind]

    def unit(self, control: Predictor) -> float:
        """Of its predictor."""
        return 1.0

    def defaults(self, control: Predictor) -> dict[str, Any]:
        """The values of its terms, where those are left out."""
        return {}

    @abstractmethod
    def level(self, control: Predictor) -> Array: ...

    def check(self, level: Array, control: Predictor) -> None:  # noqa: B027
        """Refuse a level that no outcome can have."""

    @abstractmethod
    def moments(self, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        """The mean and variance of what its correlations are of."""

    def mean(self, level: Array, mediated: Array, rest: Array) -> Array:
        """The one that the analysis compares."""
        return self.moments(level, mediated, rest)[0]

    @abstractmethod
    def draw(self, rng: np.random.Generator, level: Array, mediated: Array, rest: Array) -> dict[str, Array]: ...


class Numeric(Outcome):
    """Its level is the variance of its normal error."""

    def unit(self, control: Predictor) -> float:
        return self.scenario.outcome_sd or sqrt(1 + control.variance(control.mediated))

    def defaults(self, control: Predictor) -> dict[str, Any]:
        return {"outcome_sd": self.unit(control)}

    def level(self, control: Predictor) -> Array:
        return np.array([self.unit(control) ** 2 - control.variance(control.mediated + control.rest)])

    def check(self, level: Array, control: Predictor) -> None:
        sd, scenario = self.unit(control), self.scenario
        if level[0] >= LEAST_ERROR_SHARE * sd**2:
            return
        if (mediated := control.variance(control.mediated)) > (1 - LEAST_ERROR_SHARE) * sd**2:
            raise InputError(
                f"With this slope the mediator alone would give the outcome an SD of {brief(sqrt(mediated))}, which "
                f"leaves no room for error in an SD of {brief(sd)}.",
                field="outcome_sd" if scenario.outcome_sd else "effect_on_outcome",
                fix="Give a smaller slope or a larger SD.",
            )
        field = "outcome_baseline_correlation" if scenario.outcome_baseline_correlation else "icc"
        raise InputError(
            f"The mediator explains {mediated / sd**2:.0%} of the outcome's variance, and the baseline and any "
            f"clusters {control.variance(control.rest) / sd**2:.0%}, which leaves none for error.",
            field=field,
            fix="Give a smaller correlation or a smaller slope.",
            offers=[Offer("Lower the correlation", {field: round(0.9 * getattr(scenario, field), 3)})],
        )

    def moments(self, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        return mediated + rest, level

    def draw(self, rng: np.random.Generator, level: Array, mediated: Array, rest: Array) -> dict[str, Array]:
        return {"outcome": rng.normal(mediated + rest, sqrt(level[0]))}


class Grades(Outcome):
    """Proportional odds. Its level is the log odds of each grade or above, but the lowest."""

    ratio = "odds ratio"
    needs: ClassVar = {"control_shares": "the share of the control arm in each grade"}

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        shares, self.scores = self._grades()
        self.at_or_above = (shares[::-1].cumsum()[::-1] / shares.sum())[1:]

    def _grades(self) -> tuple[Array, Array]:
        scenario, shares = self.scenario, np.array(self.scenario.control_shares)
        scores = np.array(scenario.scores or range(1, len(shares) + 1), float)
        if len(shares) < 3:
            raise InputError("Ordered grades need three shares or more. Two are binary.", field="control_shares")
        if abs(shares.sum() - 1) > SHARES_OFF_BY:
            raise InputError(f"The grades' shares add up to {brief(shares.sum())}, and not 1.", field="control_shares")
        if len(scores) != len(shares) or (np.diff(scores) <= 0).any():
            raise InputError(f"The {len(shares)} grades need {len(shares)} scores, in rising order.", field="scores")
        if scenario.threshold is not None and scenario.threshold not in scores[1:]:
            choices = ", ".join(brief(score, 6) for score in scores[1:])
            raise InputError(f"The threshold must be one of the scores {choices}.", field="threshold")
        return shares, scores

    @property
    def roles(self) -> dict[str, Any]:
        return {"threshold": self.scenario.threshold}

    @property
    def family(self) -> Family:
        return super().family if self.scenario.threshold is None else AtOrAbove()

    def level(self, control: Predictor) -> Array:
        predictor = control.mediated + control.rest
        return np.array(
            [root(lambda at: control.mean(expit(at + predictor)), share, -REACH, REACH) for share in self.at_or_above]
        )

    def moments(self, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        chances, above_lowest = expit((mediated + rest)[..., np.newaxis] + level), self.scores - self.scores[0]
        mean = chances @ np.diff(above_lowest)
        return self.scores[0] + mean, chances @ np.diff(above_lowest**2) - mean**2

    def mean(self, level: Array, mediated: Array, rest: Array) -> Array:
        if (threshold := self.scenario.threshold) is None:
            return super().mean(level, mediated, rest)
        return expit(level[np.searchsorted(self.scores, threshold) - 1] + mediated + rest)

    def draw(self, rng: np.random.Generator, level: Array, mediated: Array, rest: Array) -> dict[str, Array]:
        return {"outcome": self.scores[np.searchsorted(-level, rng.logistic(mediated + rest))]}


class Binary(Grades):
    needs: ClassVar = {"control_risk": "the control arm's risk"}

    def _grades(self) -> tuple[Array, Array]:
        risk = self.scenario.control_risk or 0.0
        return np.array([1 - risk, risk]), np.array([0.0, 1.0])


class Count(Outcome):
    """Negative binomial. Its level is a mean count, and the dispersion that its predictor does not explain."""

    ratio = "rate ratio"
    needs: ClassVar = {"control_rate": "the control arm's rate"}

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.exposure = scenario.follow_up or 1.0
        self.control_mean = (scenario.control_rate or 0.0) * self.exposure
        if self.control_mean > LARGEST_MEAN_COUNT:
            text = f"The mean count would be {brief(self.control_mean)}, and the limit is {LARGEST_MEAN_COUNT:,.0f}."
            raise InputError(text, field="control_rate", fix="Plan it as a numeric outcome.")

    @property
    def roles(self) -> dict[str, Any]:
        return {"exposure": "exposure"} if self.scenario.follow_up else {}

    def _explained(self, control: Predictor) -> float:
        factors = np.exp(control.mediated + control.rest)
        return control.variance(factors) / control.mean(factors) ** 2

    def defaults(self, control: Predictor) -> dict[str, Any]:
        return {"dispersion": self._explained(control)}

    def level(self, control: Predictor) -> Array:
        given = self.scenario.dispersion
        left = 0.0 if given is None else (1 + given) / (1 + self._explained(control)) - 1
        return np.array([self.control_mean / control.mean(np.exp(control.mediated + control.rest)), left])

    def check(self, level: Array, control: Predictor) -> None:
        if level[1] < -1e-9:
            raise InputError(
                f"The mediator, with any baseline and clusters, gives the count a dispersion of "
                f"{brief(self._explained(control))} by itself, which is more than the whole.",
                field="dispersion",
                fix="Give a larger dispersion, or leave it out.",
                offers=[Offer("Leave it out", {"dispersion": None})],
            )

    def moments(self, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        mean = level[0] * np.exp(mediated + rest)
        return mean, mean + level[1] * mean**2

    def mean(self, level: Array, mediated: Array, rest: Array) -> Array:
        return super().mean(level, mediated, rest) / self.exposure

    def draw(self, rng: np.random.Generator, level: Array, mediated: Array, rest: Array) -> dict[str, Array]:
        frailty = rng.gamma(1 / level[1], level[1], len(rest)) if level[1] > 1e-9 else 1.0
        counts = rng.poisson(np.minimum(self.moments(level, mediated, rest)[0] * frailty, 1e15)).astype(float)
        return {"outcome": counts} | ({"exposure": np.full(len(rest), self.exposure)} if self.roles else {})


class TimeToEvent(Outcome):
    """Proportional hazards, constant before the mediator's time and after it. Its level is their two logarithms."""

    ratio = "hazard ratio"
    censors = True
    needs: ClassVar = {
        "mediator_time": "the time at which the mediator is measured, or 0 if follow-up starts then",
        "follow_up": "the length of follow-up",
    }

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.measured, self.shortest = scenario.mediator_time or 0.0, scenario.follow_up or 0.0
        self.accrual, self.horizon = scenario.accrual or 0.0, scenario.horizon or self.shortest
        self.competing = -np.log1p(-(scenario.competing_risk or 0.0)) / self.horizon
        if len(scenario.given(("median_survival", "control_risk"))) != 1:
            text = "A time to an event needs either the control arm's median, or its risk by the horizon."
            raise InputError(text, field="median_survival", fix="Give one of the two.")
        self.anchor = scenario.median_survival or self.horizon, scenario.control_risk or 0.5
        if self.horizon > self.shortest and self.horizon >= self.shortest + self.accrual:
            text = f"No one is followed up to the horizon, {brief(self.horizon)}."
            raise InputError(text, field="horizon", fix="Choose an earlier one, or follow people for longer.")
        if self.measured >= self.horizon:
            raise InputError(
                f"The mediator's time, {brief(self.measured)}, is not before the horizon, {brief(self.horizon)}, so "
                "the mediator can explain no event by then.",
                field="mediator_time",
                fix="Give both in the same units.",
            )
        if scenario.early_risk and not (0 < self.measured < self.anchor[0] and scenario.early_risk < self.anchor[1]):
            raise InputError(
                f"A risk of {brief(scenario.early_risk)} by time {brief(self.measured)} cannot go with one of "
                f"{brief(self.anchor[1])} by time {brief(self.anchor[0])}.",
                field="early_risk",
            )

    @property
    def roles(self) -> dict[str, Any]:
        roles = {"time": "time", "event": EVENT, "mediator_time": self.measured, "horizon": self.horizon}
        return roles | {"summary": self.scenario.summary}

    @property
    def family(self) -> Family:
        return RestrictedMean() if self.scenario.summary == "rmst" else super().family

    def defaults(self, control: Predictor) -> dict[str, Any]:
        return {"horizon": self.horizon, "summary": "risk"}

    def _hazards(self, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        return np.exp(level[0] + rest), np.exp(level[1] + rest + mediated)

    def _by(self, time: float, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        """The cumulative incidence by that time, and the mean time lost to the event."""
        risk: Any = 0.0
        lost: Any = 0.0
        free: Any = 1.0
        lengths = min(time, self.measured), max(time - self.measured, 0)
        for length, hazard in zip(lengths, self._hazards(level, mediated, rest), strict=True):
            exits = (hazard + self.competing) * length
            share = free * hazard / (hazard + self.competing)
            lost = lost + length * (risk + share * (1 - exprel(-exits)))
            risk, free = risk - share * np.expm1(-exits), free * np.exp(-exits)
        return risk, lost

    def level(self, control: Predictor) -> Array:
        def risk(time: float, early: float, late: float) -> float:
            return control.mean(self._by(time, np.array([early, late]), control.mediated, control.rest)[0])

        (time, wanted), early_risk = self.anchor, self.scenario.early_risk
        if not early_risk:
            return np.full(2, root(lambda at: risk(time, at, at), wanted, -REACH, REACH))
        early = root(lambda at: risk(self.measured, at, at), early_risk, -REACH, REACH)
        if risk(time, early, REACH) <= wanted:
            text = f"Competing events leave too few people for a risk of {brief(wanted)} by time {brief(time)}."
            raise InputError(text, field="competing_risk")
        return np.array([early, root(lambda at: risk(time, early, at), wanted, -REACH, REACH)])

    def check(self, level: Array, control: Predictor) -> None:
        if control.mean(self.moments(level, control.mediated, control.rest)[0]) > HIGHEST_RISK:
            raise InputError(
                f"Nearly all of the control arm would have the event long before the horizon, {brief(self.horizon)}.",
                field="horizon" if self.scenario.horizon else "follow_up",
                fix="Give all times in the same units, or choose an earlier horizon.",
            )

    def moments(self, level: Array, mediated: Array, rest: Array) -> tuple[Array, Array]:
        risk = self._by(self.horizon, level, mediated, rest)[0]
        return risk, risk * (1 - risk)

    def mean(self, level: Array, mediated: Array, rest: Array) -> Array:
        risk, lost = self._by(self.horizon, level, mediated, rest)
        return self.horizon - lost if self.scenario.summary == "rmst" else risk

    def draw(self, rng: np.random.Generator, level: Array, mediated: Array, rest: Array) -> dict[str, Array]:
        (early, late), endured = self._hazards(level, mediated, rest), rng.exponential(size=(3, len(rest)))
        left_over = endured[0] - early * self.measured
        event = np.where(left_over < 0, endured[0] / early, self.measured + left_over / late)
        with np.errstate(divide="ignore"):
            competing = endured[1] / abs(self.competing)
            lost = endured[2] * self.horizon / abs(np.log1p(-self.scenario.dropout))
        ends = np.array([np.minimum(lost, self.shortest + self.accrual * rng.random(len(rest))), event, competing])
        return {"outcome": ends.argmin(axis=0).astype(float), "time": ends.min(axis=0)}


OUTCOMES: dict[str, type[Outcome]] = {
    "numeric": Numeric,
    "binary": Binary,
    "count": Count,
    "ordinal": Grades,
    "time_to_event": TimeToEvent,
}
