"""What every kind of outcome must say of itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from dpmed.errors import InputError
from dpmed.numbers import significant_decimals
from dpmed.outcomes.display import Display
from dpmed.outcomes.likelihood import Likelihood
from dpmed.spec.sensitivity import is_additive

if TYPE_CHECKING:
    from dpmed.data.comparisons import CodedTable
    from dpmed.data.table import Table
    from dpmed.data.trial import Trial, Variable
    from dpmed.spec import Sensitivity, Spec
    from dpmed.spec.sensitivity import Scale

POINTS = "percentage points"
PRIOR_PEOPLE = 3  # with the trial's variance, who steady each bin's
SCORING_NOTE = (
    ", in which the outcome's coefficients took a step of Fisher scoring with added noise, as an approximation to "
    "their conditional posterior"
)
_OWNERS = {"horizon": "a time to an event", "threshold": "ordered grades"}


class Summary(NamedTuple):
    """A mean of the outcome as offset + Σ weights · curve, where a curve holds a chance at each time or grade."""

    weights: np.ndarray  # [draw or 1, arm, knot]
    offset: float = 0.0


class ModelWords(NamedTuple):
    """The regression model, as a report's methods describe it."""

    regression: str
    predictor_unit: str
    error_note: str = ""
    sampler_note: str = SCORING_NOTE
    baseline: str = ""  # what each arm has of its own, if the outcome is fitted by its scores


class Family(ABC):
    """Its defaults are those of an amount, whose mean is compared. `Risk` gives those of a chance.

    A family with several means, such as a risk by any time, is `summarised` into one that speaks of the chosen mean.
    """

    name: ClassVar[str]  # its value of `outcome_type`
    title: ClassVar[str]  # in a list of choices
    noun: ClassVar[str]  # with its article
    roles: ClassVar[tuple[str, ...]] = ()  # the settings that it alone has
    two_valued: ClassVar[bool] = False  # whether each person's outcome is 0 or 1
    has_curves: ClassVar[bool] = False  # whether its draws hold a chance at several times or grades
    has_censoring: ClassVar[bool] = False  # whether an outcome that is recorded may still be only partly known
    # Those on which its effects can be shown, with their titles.
    scales: ClassVar[Mapping[Scale, str]] = MappingProxyType({"difference": "Mean difference"})
    departure: ClassVar[str] = "delta"  # the setting by which the article's hidden confounding moves it
    # Of the conventional regression: "logit", "log" or "identity". Missing outcomes are shifted on it too.
    link: ClassVar[str] = "identity"
    shift_unit: ClassVar[str] = "outcome units"
    estimate_title: ClassVar[str] = "Mean"  # of a column of its means
    display_factor: ClassVar[float] = 1  # what its means are multiplied by when people read them
    # Each value of `better`, and the sign of an effect that is then a benefit.
    directions: ClassVar[Mapping[str, int]] = MappingProxyType({"higher": 1, "lower": -1})
    # Its `ScoredOutcome` in models/regression/scored, as "module:Class". Families that share one share its kernel.
    scored_by: ClassVar[str]
    scored_words: ClassVar[ModelWords]
    latent_words: ClassVar[ModelWords | None] = None  # if it has a `likelihood`

    @property
    def adjective(self) -> str:
        """As it follows "the outcome is"."""
        return self.name if self.noun.endswith("outcome") else self.noun

    @property
    def limits(self) -> tuple[float, float]:
        """Of its mean. Its likelihood must keep to them, since a project with draws beyond is taken for damaged."""
        return -np.inf, np.inf

    def worded(self, follow_up: Variable) -> Family:
        """As it speaks once that column has the user's label and unit."""
        return self

    def display_unit(self, trial: Trial) -> str:
        """Of a difference in its means."""
        return trial.outcome.unit

    def effect_display(self, trial: Trial, scale: Scale = "difference") -> Display:
        name, decimals = self.scales[scale], self.decimals(trial, scale)
        if scale == "difference":
            return Display(name, self.display_unit(trial), self.display_factor, decimals)
        return Display(name, plain_decimals=decimals, reference=0.0 if is_additive(scale) else 1.0)

    def mean_display(self, trial: Trial) -> Display:
        effect = self.effect_display(trial)
        return replace(effect, name=self.estimate_title, unit="%" if effect.unit == POINTS else effect.unit)

    @property
    def assumption5_obstacle(self) -> str:
        """Empty if the comparison applies."""
        return f"The Assumption 5 comparison needs a binary outcome, and this one is {self.adjective}."

    @abstractmethod
    def example(self, latent: np.ndarray) -> dict[str, Any]:
        """Settings for a simulated outcome that follows this nearly standard normal variable. An array is a column."""

    def is_plain_in(self, table: Table, column: str, roles: Spec) -> bool:
        """Whether the column is of this kind, although that is not stated."""
        return False

    @abstractmethod
    def code(self, table: Table, column: str, roles: Spec) -> Variable: ...

    def prepare(self, table: Table, coded: CodedTable, roles: Spec) -> tuple[CodedTable, list[str]]:
        """With its follow-up and the family's own fields, and a sentence for each value that was set aside."""
        return coded, []

    def refuse_event(self, roles: Spec) -> None:
        if roles.event is not None:
            raise InputError(f"{self.noun.capitalize()} has no event.", field="event", fix="Leave the event out.")

    def could_hold(self, outcome: Variable, follow_up: Variable | None) -> bool:
        """Whether stored values could have come from its coding."""
        return bool(self.limits[0] <= np.nanmin(outcome.values) <= np.nanmax(outcome.values) <= self.limits[1])

    def vet(self, trial: Trial, where: str, field: str) -> None:  # noqa: B027
        """Refuse a fit whose outcomes cannot be analysed. `where` names its subgroup, if it has one."""

    def complete_cases(self, trial: Trial) -> Trial:
        """The trial itself if no one is affected."""
        return trial if trial.complete.all() else trial.take(trial.complete)

    def likelihood(self, values: np.ndarray) -> Likelihood | None:
        """How the regression model ties these outcomes to its predictor, if that is by a latent normal variable."""
        return None

    def is_latent_in(self, trial: Trial) -> bool:
        """Whether it is fitted by its `likelihood`. Past the plainest trial, every outcome is fitted by its scores."""
        is_plain = trial.has_one_scale and not (trial.is_designed or trial.auxiliary or trial.moderator)
        return is_plain and self.latent_words is not None

    def model_words(self, trial: Trial) -> ModelWords:
        return self.latent_words if self.latent_words and self.is_latent_in(trial) else self.scored_words

    def summarised(self, settings: Sensitivity, trial: Trial) -> Family:
        """The family that speaks of the mean which these settings choose. Refuses a choice that it does not have."""
        self.refuse_choices(settings, "risk" if self.two_valued else "mean")
        return self

    def refuse_choices(self, settings: Sensitivity, *allowed: str) -> None:
        """`allowed` has its values of `summary`, and `horizon` or `threshold` if it takes one."""
        for name, owner in _OWNERS.items():
            if getattr(settings, name) is not None and name not in allowed:
                raise InputError(f"A {name} is for {owner}, and this is {self.noun}.", field=name)
        if settings.summary not in (None, *allowed):
            own = " or ".join(each for each in allowed if each not in _OWNERS)
            text = f"{self.noun.capitalize()} has no summary called {settings.summary}."
            raise InputError(text, field="summary", fix=f"Use {own}.")

    def summary(self, trial: Trial, knots: np.ndarray, uniforms: np.ndarray | None = None) -> Summary:
        """Its mean, from a curve at these knots. `uniforms` [draw, arm] give the uncertainty between two knots."""
        return Summary(np.ones((1, 2, 1)))

    def left_early(self, trial: Trial) -> np.ndarray:
        """Who had no mediator to measure. Their outcome says nothing of it."""
        return np.zeros(len(trial), dtype=bool)

    def among_measured(self, trial: Trial, knots: np.ndarray, curves: np.ndarray, arm: int) -> np.ndarray:
        """Curves [draw, knot, ...] of everyone in an arm, as they are among those whose mediator could be measured."""
        return curves

    def values(self, trial: Trial, groups: np.ndarray | None = None) -> np.ndarray:
        """A number for each person whose mean in each group (by default each arm) estimates the family's mean."""
        return trial.outcome.values

    def response(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        """For a conventional regression of its mean: each person's value and weight."""
        return self.values(trial), np.ones(len(trial))

    def with_unmeasured(self, rng: np.random.Generator, trial: Trial, arm: int, means: np.ndarray) -> np.ndarray:
        """An arm's means [draw, z'], from those among the people whose mediator could be measured."""
        return means

    def replicate_means(
        self, rng: np.random.Generator, trial: Trial, values: np.ndarray, bins: np.ndarray, expected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's mean in trials simulated from `expected` [draw, bin], and its standard error."""
        sizes = np.bincount(bins)
        squares = np.bincount(bins, (values - (np.bincount(bins, values) / sizes)[bins]) ** 2)
        degrees = sizes - 1 + PRIOR_PEOPLE
        errors = np.sqrt((squares + PRIOR_PEOPLE * (trial.outcome_sd or 1.0) ** 2) / degrees / sizes)
        return expected + errors * rng.standard_t(degrees, expected.shape), errors

    def event(self, outcome: Variable) -> str | None:
        """The value whose chance is estimated, if the outcome is an event."""
        return None

    def groups(self, outcome: Variable) -> dict[str, np.ndarray]:
        """Who is in each group by outcome, where a picture can tell them apart."""
        return {"": np.ones(len(outcome.values), dtype=bool)}

    def counts(self, trial: Trial) -> dict[str, np.ndarray]:
        """Its own rows of the flow table, each by arm."""
        return {}

    def describe(self, outcome: Variable) -> str:
        """How the column was understood."""
        return self.name

    def unit(self, trial: Trial) -> float:
        """The size against which a difference in its mean is large or small."""
        return trial.outcome_sd or 1.0

    def shift_reach(self, trial: Trial) -> tuple[float, float]:
        """How far a slider shifts missing outcomes, and how far a tipping point is sought."""
        return 2 * self.unit(trial), 3 * self.unit(trial)

    def decimals(self, trial: Trial, scale: Scale) -> int:
        """Of its effects, the same in every table of an analysis: two digits of a difference's usual error."""
        spread = {"difference": trial.outcome_sd, "standardised": 1.0}.get(scale)
        return 2 if spread is None else significant_decimals(2 * spread / len(trial) ** 0.5)

    def measure(self, name: str) -> str:
        """Its mean, as a title."""
        return f"Mean {name}"

    def in_sentence(self, name: str) -> str:
        """Its mean, as it stands in a sentence."""
        return f"mean “{name}”"


class Risk(Family):
    """What holds wherever the mean is the chance of an event."""

    scales = MappingProxyType({"difference": "Risk difference", "risk_ratio": "Risk ratio", "odds_ratio": "Odds ratio"})
    departure = "chi"
    link = "logit"
    shift_unit = "log odds"
    estimate_title = "Probability"
    display_factor = 100
    limits = (0.0, 1.0)
    assumption5_obstacle = ""

    def display_unit(self, trial: Trial) -> str:
        return POINTS

    def replicate_means(
        self, rng: np.random.Generator, trial: Trial, values: np.ndarray, bins: np.ndarray, expected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Censoring leaves fewer people in effect, by as much as it widens their values."""
        risk = values.mean()
        widening = max(values.var() / (risk * (1 - risk)), 1) if 0 < risk < 1 else 1
        sizes = np.rint(np.bincount(bins) / widening).clip(1).astype(int)
        return rng.binomial(sizes, expected) / sizes, np.sqrt((expected * (1 - expected) + 1 / sizes) / sizes)

    def unit(self, trial: Trial) -> float:
        return 1.0

    def shift_reach(self, trial: Trial) -> tuple[float, float]:
        return 3.0, 5.0

    def decimals(self, trial: Trial, scale: Scale) -> int:
        return 3 if scale == "difference" else 2

    def measure(self, name: str) -> str:
        return f"Probability of {name}"

    def in_sentence(self, name: str) -> str:
        return f"the chance of “{name}”"
