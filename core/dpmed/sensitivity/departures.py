"""The settings that say how strong hidden confounding is: the correlation c, and the article's χ or its shift δ."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from dpmed.data.fixed_values import fixed_values
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.numbers import brief
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import STRONGEST_CONFOUNDING


class Departure(ABC):
    """A position is a value's place on an axis that is even about no confounding."""

    name: str  # of its setting
    symbol: str
    none: float = 0.0
    logarithmic = False

    @property
    def absent(self) -> str:
        return f"{self.symbol} = {self.none:g}"

    def value_in(self, settings: Sensitivity) -> Any:
        return getattr(settings, self.name)

    def alone(self, value: Any) -> dict[str, Any]:
        """The settings under which it has that value, and no other departure acts."""
        return NO_CONFOUNDING | {self.name: value}

    def position(self, values: Any) -> np.ndarray:
        return np.log10(np.asarray(values, dtype=float)) if self.logarithmic else np.asarray(values, dtype=float)

    def at(self, positions: Any) -> Any:
        return 10**positions if self.logarithmic else positions

    def is_capped(self, settings: Sensitivity) -> bool:
        """Whether it can push a risk past 1, where it is capped."""
        return False

    def in_use(self, settings: Sensitivity) -> str:
        """Such as "a correlation of c = 0.3"."""
        noun = self.noun(settings)
        return f"{'an' if noun.startswith('o') else 'a'} {noun} of {self.symbol} = {brief(self.value_in(settings))}"

    @abstractmethod
    def noun(self, settings: Sensitivity) -> str:
        """What it is, which comes before its symbol wherever people read it."""

    @abstractmethod
    def reach(self, trial: Trial) -> tuple[float, float]:
        """As positions: how far a plot or a slider usually goes, and how far a tipping point is sought."""

    @abstractmethod
    def definition(self, settings: Sensitivity) -> str:
        """In one sentence."""


class Correlation(Departure):
    name, symbol = "confounding", "c"

    def noun(self, settings: Sensitivity) -> str:
        return "correlation"

    def reach(self, trial: Trial) -> tuple[float, float]:
        return 0.6, STRONGEST_CONFOUNDING

    def definition(self, settings: Sensitivity) -> str:
        return (
            "A hidden cause is measured by the correlation, c, that it gives the mediator and the outcome among people "
            "of one arm with the same covariates."
        )


class Tilt(Departure):
    """The article's: it acts on people whose mediator the treatment would move by ε or more."""

    applies_to: str
    reverse: str  # what holds where the mediator would move the other way

    @abstractmethod
    def grid(self, trial: Trial) -> list[float]: ...

    @abstractmethod
    def usual_range(self, trial: Trial) -> tuple[float, float]: ...

    @abstractmethod
    def comparison(self, outcome: str, settings: Sensitivity, value: Any = None) -> str:
        """What such people would have, beside those who reach the value naturally. Without a value, by its symbol."""

    @abstractmethod
    def extensions(self, settings: Sensitivity) -> str:
        """What in it is not the article's."""

    @abstractmethod
    def changes(
        self, outcomes: np.ndarray, masses: np.ndarray, values: np.ndarray, settings: Sensitivity
    ) -> np.ndarray:
        """[draw, z', (change, capped share)] for r(1 − z', z')."""


class Ratio(Tilt):
    name, symbol, none, logarithmic = "chi", "χ", 1.0, True
    applies_to = "a binary outcome or a risk"
    reverse = "the ratio is 1/χ"

    def is_capped(self, settings: Sensitivity) -> bool:
        return settings.tilt == "risk"

    def noun(self, settings: Sensitivity) -> str:
        return f"{settings.tilt} ratio"

    def reach(self, trial: Trial) -> tuple[float, float]:
        return float(np.log10(3)), 1.0

    def definition(self, settings: Sensitivity) -> str:
        return "The article measures hidden confounding by " + (
            "a risk ratio, χ, and each risk is capped at 1." if settings.tilt == "risk" else "a ratio, χ, here of odds."
        )

    def grid(self, trial: Trial) -> list[float]:
        return [1 / 2, 1 / 1.3, 1 / 1.15, 1.0, 1.15, 1.3, 2.0]

    def usual_range(self, trial: Trial) -> tuple[float, float]:
        return 1 / 1.3, 1.3

    def comparison(self, outcome: str, settings: Sensitivity, value: Any = None) -> str:
        times = self.symbol if value is None else brief(value)
        return (
            f"{times} times the chance of “{outcome}” of"
            if settings.tilt == "risk"
            else f"{times} times the odds of “{outcome}” of"
        )

    def extensions(self, settings: Sensitivity) -> str:
        return "the odds-ratio form of χ" if settings.tilt == "odds" else "the cap on risks"

    def changes(
        self, outcomes: np.ndarray, masses: np.ndarray, values: np.ndarray, settings: Sensitivity
    ) -> np.ndarray:
        from dpmed.sensitivity.tilt import tilt_changes  # loads numba

        return tilt_changes(outcomes, masses, values, settings.tilt == "odds")


class Shift(Tilt):
    name, symbol = "delta", "δ"
    applies_to = "a numeric outcome or another mean"
    reverse = "the shift is −δ"

    def noun(self, settings: Sensitivity) -> str:
        return "shift"

    def reach(self, trial: Trial) -> tuple[float, float]:
        return trial.family.unit(trial), 3 * trial.family.unit(trial)

    def definition(self, settings: Sensitivity) -> str:
        return "Hidden confounding is here a shift, δ, in the outcome's own units."

    def grid(self, trial: Trial) -> list[float]:
        return [trial.family.unit(trial) * sds for sds in (-0.5, -0.25, -0.1, 0.0, 0.1, 0.25, 0.5)]

    def usual_range(self, trial: Trial) -> tuple[float, float]:
        return -trial.family.unit(trial) / 4, trial.family.unit(trial) / 4

    def comparison(self, outcome: str, settings: Sensitivity, value: Any = None) -> str:
        lower = isinstance(value, float) and value < 0
        size = self.symbol if value is None else brief(-value if lower else value)
        return f"a mean “{outcome}” {'lower' if lower else 'higher'} by {size} than"

    def extensions(self, settings: Sensitivity) -> str:
        return "the shift δ in place of the article's ratio χ"

    def changes(
        self, outcomes: np.ndarray, masses: np.ndarray, values: np.ndarray, settings: Sensitivity
    ) -> np.ndarray:
        return np.diff(masses.sum(axis=3)) * values[:, np.newaxis, np.newaxis] * np.array([1, 0])


CONFOUNDING = Correlation()
TILTS: dict[str, Tilt] = {each.name: each for each in (Ratio(), Shift())}
NO_CONFOUNDING: dict[str, Any] = {each.name: each.none for each in (CONFOUNDING, *TILTS.values())}


def tilt_of(trial: Trial) -> Tilt:
    return TILTS[trial.family.departure]


def assumes_tilt(settings: Sensitivity) -> bool:
    """Without χ or δ, ε and ρ have no effect on any mean."""
    return any(each.value_in(settings) != each.none for each in TILTS.values())


def assumes_confounding(settings: Sensitivity) -> bool:
    return settings.confounding != 0 or assumes_tilt(settings)


def inapplicable_settings(settings: Sensitivity, trials: Sequence[Trial]) -> list[str]:
    """Those that must go back to their defaults for all these trials to take the rest."""
    try:
        family, *_ = [trial.family.summarised(settings, trial) for trial in trials]
    except InputError as refusal:
        # A summary that lacks its threshold is the one at fault, and a shift at a threshold is in log odds.
        name = refusal.field if refusal.field and getattr(settings, refusal.field) is not None else "summary"
        if getattr(settings, name) is None:
            raise
        names = [name, *["missing_shift"] * (name == "threshold" and any(settings.missing_shift))]
        rest = settings.replace(**{each: Sensitivity.model_fields[each].default for each in names})
        return [*names, *inapplicable_settings(rest, trials)]
    own = family.departure if all(trial.has_one_scale for trial in trials) else None
    others = [name for name, tilt in TILTS.items() if name != own and tilt.value_in(settings) != tilt.none]
    if settings.confounded not in (None, *(each.name for each in trials[0].mediators if trials[0].several)):
        others.append("confounded")
    try:
        for trial in trials if settings.fixed_at else ():
            fixed_values(trial, settings.fixed_at)
    except InputError:
        others.append("fixed_at")
    return others if settings.scale in family.scales else [*others, "scale"]
