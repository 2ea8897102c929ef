"""The assumptions that the data cannot test, and how effects are shown. Changing these needs no refit."""

from collections.abc import Callable
from math import isfinite
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dpmed.errors import InputError
from dpmed.spec.base import Label, Labels, Settings

Value = float | tuple[float, float]
Scale = Literal["difference", "risk_ratio", "odds_ratio", "hazard_ratio", "rate_ratio", "rmst_ratio", "standardised"]
Tilt = Literal["risk", "odds"]
Summary = Literal["risk", "rmst", "mean"]

LARGEST_SHIFT = 1e16  # beyond any outcome, and far from overflow
STRONGEST_CONFOUNDING = 0.99
SUMMARY_SETTINGS = ("summary", "horizon", "threshold")  # those that choose which mean of the outcome is compared


def is_additive(scale: Scale | float) -> bool:
    """Whether effects on it are differences, which add up, and not ratios. A number is a standardised one's unit."""
    return not isinstance(scale, str) or scale in ("difference", "standardised")


def _value_or_range(symbol: str, allowed: Callable[[float], bool], rule: str) -> BeforeValidator:
    def check(given: Any) -> Value:
        try:
            parts: Any = given.split(":") if isinstance(given, str) else given
            ends = [float(end) for end in (parts if hasattr(parts, "__len__") else [parts])]
        except (TypeError, ValueError):
            ends = []
        if len(ends) not in (1, 2):
            raise InputError(f"{symbol} must be a number, or the two ends of a range, not {given!r}.")
        for end in ends:
            if not (isfinite(end) and allowed(end)):
                raise InputError(f"{symbol} must be {rule}, not {end:g}.")
        if ends[0] > ends[-1]:
            raise InputError(f"The range of {symbol} is empty.", fix="Give the lower end first.")
        return ends[0] if ends[0] == ends[-1] else (ends[0], ends[1])

    return BeforeValidator(check)


Chi = Annotated[Value, _value_or_range("χ (chi)", lambda chi: 1e-6 <= chi <= 1e6, "between 0.000001 and 1,000,000")]
Delta = Annotated[
    Value, _value_or_range("δ (delta)", lambda delta: abs(delta) <= LARGEST_SHIFT, "between −1e16 and 1e16")
]
Correlation = Annotated[
    Value, _value_or_range("c (confounding)", lambda c: abs(c) <= STRONGEST_CONFOUNDING, "between −0.99 and 0.99")
]
Shift = Annotated[float, Field(ge=-LARGEST_SHIFT, le=LARGEST_SHIFT)]
Epsilon = Annotated[Value, _value_or_range("ε (epsilon)", lambda epsilon: epsilon >= 0, "0 or more")]
Rho = Annotated[Value, _value_or_range("ρ (rho)", lambda rho: -1 < rho <= 1, "above −1 and at most 1")]


class Sensitivity(Settings):
    """c, χ, δ, ε and ρ are each a value, or a (low, high) range from which every draw takes its own value."""

    confounding: Correlation = 0.0
    """Hidden confounding, as the correlation c that it gives the mediator and the outcome; 0 means none."""
    confounded: str | None = None
    """Among several mediators, the one on which `confounding` acts. By default, it acts on each."""
    chi: Chi = 1.0
    """Hidden confounding of a risk, as a ratio; 1 means none. A value, or a range as LOW:HIGH."""
    delta: Delta = 0.0
    """Hidden confounding of any other mean, in its own units; 0 means none."""
    epsilon: Epsilon | None = None
    """The smallest change in the mediator at which hidden confounding acts. By default, half its residual SD."""
    rho: Rho | None = None
    """The correlation between a person's mediator under the two arms. By default, 0.5 given the covariates."""
    tilt: Tilt = "risk"
    """Whether χ is a risk ratio or an odds ratio."""
    theta: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The correlation between a person's two treated outcomes, should Assumption 5 fail."""
    group_size: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """People in the new group whose average indirect effect Assumption 5 predicts. By default, the trial's size."""
    missing_shift: tuple[Shift, Shift] = (0.0, 0.0)
    """How far missing outcomes lie from those seen, in the control and the active arm: log odds, log rate or units."""
    scale: Scale = "difference"
    """Effects as differences, in SDs, or as ratios of risks, odds, cumulative hazards, rates or restricted means."""
    summary: Summary | None = None
    """What is compared: the risk by the horizon or at the threshold, the restricted mean time, or the mean score."""
    horizon: Annotated[float, Field(gt=0)] | None = None
    """The time up to which events count. By default, the last round one with a fifth of each arm still at risk."""
    threshold: Label | None = None
    """For ordered grades, compare the chance of this grade or above, in place of the mean score."""
    fixed_at: Labels = ()
    """Each mediator's value for the controlled direct effect. By default, its median in the control arm."""
    level: Annotated[float, Field(ge=0.5, le=0.999)] = 0.95
    """The probability that each credible interval holds."""
