"""What the simulated trials showed, in the form in which a project keeps it."""

from math import nan, sqrt
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, model_validator

from dpmed.spec.planning import Protocol

Z_95 = 1.96


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Estimate(NamedTuple):
    """With its Monte Carlo standard error and 95% interval."""

    value: float
    mcse: float
    lower: float
    upper: float

    @classmethod
    def normal(cls, value: float, mcse: float) -> "Estimate":
        return cls(value, mcse, value - Z_95 * mcse, value + Z_95 * mcse)

    @classmethod
    def share(cls, count: int, among: int) -> "Estimate":
        """The interval is Wilson's, which has a width at 0 and 1 too."""
        share, wider = count / among, among + Z_95**2
        centre, reach = (count + Z_95**2 / 2) / wider, Z_95 * sqrt(count * (1 - share) + Z_95**2 / 4) / wider
        return cls(share, sqrt(share * (1 - share) / among), max(centre - reach, 0), min(centre + reach, 1))


UNKNOWN = Estimate(nan, nan, nan, nan)


class Sums(Record):
    """Over the intervals of one effect."""

    intervals: NonNegativeInt = 0
    above: NonNegativeInt = 0  # zero
    below: NonNegativeInt = 0
    widths: float = 0.0
    squares: float = 0.0

    def plus(self, lower: float, upper: float) -> "Sums":
        return Sums(
            intervals=self.intervals + 1,
            above=self.above + (lower > 0),
            below=self.below + (upper < 0),
            widths=self.widths + (upper - lower),
            squares=self.squares + (upper - lower) ** 2,
        )


class Tally(Record):
    """Of the trials of one size. One that is refused, or whose effect is withheld, has found nothing."""

    trials: NonNegativeInt = 0
    effects: dict[str, Sums] = {}
    refusal: str = ""  # the first

    def plus(self, found: dict[str, tuple[float, float]] | str) -> "Tally":
        if isinstance(found, str):
            return Tally(trials=self.trials + 1, effects=self.effects, refusal=self.refusal or found)
        effects = self.effects | {name: self.of(name).plus(*limits) for name, limits in found.items()}
        return Tally(trials=self.trials + 1, effects=effects, refusal=self.refusal)

    def of(self, effect: str) -> Sums:
        return self.effects.get(effect) or Sums()

    def detected(self, effect: str, side: int = 0) -> int:
        """The intervals on that side of zero, or on either."""
        return self.of(effect).above * (side >= 0) + self.of(effect).below * (side <= 0)

    def power(self, effect: str, side: int = 0) -> Estimate:
        return Estimate.share(self.detected(effect, side), self.trials) if self.trials else UNKNOWN

    def width(self, effect: str) -> Estimate:
        if not (count := (sums := self.of(effect)).intervals):
            return UNKNOWN
        mean = sums.widths / count
        return Estimate.normal(mean, sqrt(max(sums.squares / count - mean**2, 0) / (count - 1)) if count > 1 else nan)


Tallies = dict[PositiveInt, Tally]  # by size


class Size(Record):
    """For the target power, with its 95% Monte Carlo interval."""

    people: PositiveInt
    lower: PositiveInt
    upper: PositiveInt
    # "smallest" exceeds the target, and "beyond" is the largest size, which falls short of it.
    status: Literal["searching", "found", "imprecise", "smallest", "beyond"]


class Findings(Record):
    """Of one scenario."""

    implied: dict[str, float]
    power: Tallies = {}
    assurance: Tallies = {}
    search: Tallies = {}
    size: Size | None = None


class TrialPlan(Record):
    """A protocol and, once it has been simulated, the findings of each scenario."""

    protocol: Protocol  # with its seed, if it has findings
    findings: dict[str, Findings] = {}
    complete: bool = False
    made: str = ""
    version: str = ""

    @model_validator(mode="after")
    def _belong_together(self) -> Self:
        if self.findings and (set(self.findings) != set(self.protocol.scenario_names) or self.protocol.seed is None):
            raise ValueError("The findings are not those of the protocol.")
        return self

    @property
    def simulated(self) -> bool:
        return any(each.power or each.search for each in self.findings.values())
