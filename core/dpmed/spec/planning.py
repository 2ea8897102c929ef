"""A trial that is yet to be run, in a protocol's terms. What cannot hold together is refused in `planning/`."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dpmed.errors import InputError
from dpmed.spec.base import Columns, Settings, is_several

LARGEST_TRIAL = 20_000
MOST_SIZES = 12
MOST_SCENARIOS = 4  # with the main one
MOST_PILOT_DRAWS = 2000
MAIN = "Main"

PlannedType = Literal["numeric", "binary", "count", "ordinal", "time_to_event"]  # those that can be simulated
Clustering = Literal["randomised", "active_arm", "sites"]
Effect = Literal["nie", "total", "nie_individual"]
Amount = Annotated[float, Field(ge=-1e9, le=1e9)]
Positive = Annotated[float, Field(ge=1e-9, le=1e9)]
Time = Annotated[float, Field(ge=0, le=1e9)]
Chance = Annotated[float, Field(ge=0.001, le=0.999)]
Share = Annotated[float, Field(ge=0, le=0.9)]
Correlation = Annotated[float, Field(ge=0, le=0.99)]
Name = Annotated[str, Field(max_length=200)]
_LISTED = BeforeValidator(lambda value: () if value is None else tuple(value) if is_several(value) else (value,))

# The settings that only some kinds of outcome have. Unless the kind is stated, it is the first that has all given.
OUTCOME_TERMS: dict[PlannedType, tuple[str, ...]] = {
    "numeric": ("outcome_sd",),
    "binary": ("control_risk",),
    "count": ("control_rate", "dispersion", "follow_up"),
    "ordinal": ("control_shares", "scores", "threshold"),
    "time_to_event": (
        "median_survival", "control_risk", "early_risk", "competing_risk", "mediator_time", "follow_up", "accrual",
        "horizon", "summary",
    ),
}  # fmt: skip
FAMILY_TERMS = tuple(dict.fromkeys(term for terms in OUTCOME_TERMS.values() for term in terms))
CLUSTER_TERMS = ("clustering", "cluster_cv", "icc", "mediator_icc", "spillover")


class Scenario(Settings):
    """What is assumed of the trial and its people, and how it will be analysed."""

    outcome_type: PlannedType | None = None
    """The kind of outcome. By default it follows from the terms given, and is otherwise numeric."""
    effect_on_mediator: Amount | None = None
    """The difference that the treatment makes to the mediator's mean or, if that is binary, to its share."""
    mediator_sd: Positive | None = None
    """The mediator's SD within an arm. By default, 1."""
    mediator_share: Chance | None = None
    """For a binary mediator, the share of the control arm who have it."""
    effect_on_outcome: Amount | None = None
    """Of one unit of the mediator: a slope for a numeric outcome, and otherwise an odds, rate or hazard ratio."""
    direct_effect: Amount | None = None
    """Of the treatment at a fixed mediator: a difference, or an odds, rate or hazard ratio. By default, none."""
    outcome_sd: Positive | None = None
    """A numeric outcome's SD within an arm. By default, what the mediator leaves unexplained has an SD of 1."""
    control_risk: Chance | None = None
    """The control arm's risk of the event. For a time to an event it is by the horizon."""
    control_rate: Positive | None = None
    """For a count, the control arm's mean for one unit of follow-up."""
    dispersion: Annotated[float, Field(ge=0, le=100)] | None = None
    """The k in a count's variance, mean + k × mean². By default, the least that the other terms allow."""
    control_shares: Annotated[tuple[Chance, ...], _LISTED, Field(max_length=30)] = ()
    """For ordered grades, the share of the control arm in each, from lowest to highest."""
    scores: Annotated[tuple[Amount, ...], _LISTED, Field(max_length=30)] = ()
    """What each grade is worth in the mean score. By default, 1, 2, 3 and so on."""
    threshold: Amount | None = None
    """Compare the chance of the grade with this score or above, in place of the mean score."""
    median_survival: Positive | None = None
    """The control arm's median time to the event, in place of its risk."""
    mediator_time: Time | None = None
    """When the mediator is measured. It explains no earlier event."""
    follow_up: Positive | None = None
    """How long the last person to join is followed. For a count, each person's exposure."""
    accrual: Time | None = None
    """How long recruitment takes, if everyone is followed until the trial ends."""
    horizon: Positive | None = None
    """The time up to which events count. By default, the follow-up."""
    summary: Literal["risk", "rmst"] | None = None
    """Compare the risk by the horizon, as by default, or the restricted mean time."""
    early_risk: Chance | None = None
    """The control arm's risk by the mediator's time. By default, the baseline hazard is constant."""
    competing_risk: Share | None = None
    """The chance of a competing event by the horizon in either arm, were there no other event."""
    mediator_baseline_correlation: Correlation = 0.0
    """The mediator's correlation with its value at baseline, for which the analysis then adjusts."""
    outcome_baseline_correlation: Correlation = 0.0
    """The outcome's correlation with its value, or a risk score, at baseline, for which the analysis then adjusts."""
    covariates: Annotated[Columns, Field(max_length=100)] = ()
    """The names of further baseline covariates. They are simulated as explaining nothing."""
    allocation: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    """People in the active arm for each in the control arm."""
    dropout: Share = 0.0
    """The share who give no outcome or, for a time to an event, who would be lost by the horizon."""
    missing_mediator: Share | None = None
    """The share who give no mediator. By default, those who drop out; for a time, those who leave before it."""
    cluster_size: Annotated[int, Field(ge=2, le=3000)] | None = None
    """The mean number of people in a cluster. Left out, there are no clusters."""
    clustering: Clustering | None = None
    """Whether clusters are randomised (the default), are groups in the active arm only, or are sites with both."""
    cluster_cv: Annotated[float, Field(ge=0, le=2)] | None = None
    """The SD of the clusters' sizes over their mean. By default, they are equal."""
    icc: Share | None = None
    """The outcome's intraclass correlation within an arm, on the scale on which it is observed."""
    mediator_icc: Share | None = None
    """The mediator's intraclass correlation. By default, the outcome's."""
    spillover: Amount | None = None
    """The further effect of one unit of a randomised cluster's mean mediator, stated as the mediator's own is."""
    model: Literal["auto", "dp", "regression"] = "auto"
    """auto takes the Dirichlet-process model for a binary outcome without covariates, and otherwise regression."""
    level: Annotated[float, Field(ge=0.5, le=0.99)] = 0.95
    """The probability that each credible interval holds."""

    def given(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if getattr(self, name) not in (None, ())]

    @property
    def kind(self) -> PlannedType:
        given = set(self.given(FAMILY_TERMS))
        return self.outcome_type or max(OUTCOME_TERMS, key=lambda kind: len(given & set(OUTCOME_TERMS[kind])))

    @property
    def arrangement(self) -> Clustering | None:
        return (self.clustering or "randomised") if self.cluster_size else None


class Simulation(Settings):
    sizes: Annotated[
        tuple[Annotated[int, Field(ge=1, le=LARGEST_TRIAL)], ...], _LISTED, Field(max_length=MOST_SIZES)
    ] = ()
    """The numbers of people to randomise, in both arms together. By default, some around the size that is found."""
    target: Annotated[float, Field(ge=0.5, le=0.99)] | None = None
    """Find the size that has this power. It is 0.8 if no sizes are given."""
    powered_for: Effect = "nie"
    """The effect that the target is for: the indirect, the total, or with randomised clusters a person's own part."""
    precision: Annotated[float, Field(ge=0.01, le=0.5)] = 0.05
    """How far the 95% Monte Carlo interval of that size may reach on each side, as a share of it."""
    replicates: Annotated[int, Field(ge=1, le=100_000)] = 500
    """The trials to simulate at each size."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    """The same seed gives the same numbers. If left out, one is drawn and recorded."""

    @property
    def wanted_power(self) -> float | None:
        return self.target or (None if self.sizes else 0.8)


class Naming(Settings):
    """For the document. These change no number."""

    title: Name = ""
    """The trial's name."""
    active_name: Name = "Treatment"
    """The active arm's name."""
    control_name: Name = "Control"
    """The control arm's name."""
    mediator_name: Name = "Mediator"
    """The mediator's name."""
    outcome_name: Name = "Outcome"
    """The name of the outcome, or of the event."""
    cluster_name: Name = "Cluster"
    """What a cluster is, such as a school."""
    time_unit: Literal["day", "week", "month", "year"] | None = None
    """The unit of all times."""


class Pilot(Settings):
    """What a plan keeps of a fitted result. It holds nothing of any one person."""

    name: str
    people: int
    covariates: Columns
    cautions: tuple[str, ...] = ()
    fixed: dict[str, Any]  # the settings that give the draws their meaning
    binary_mediator: bool
    # Each is the effect on the mediator, the control mean less its posterior mean, the direct effect, and the
    # indirect effect and a person's own part of it, both for one unit of the effect on the mediator.
    draws: Annotated[tuple[tuple[float, float, float, float, float], ...], Field(min_length=1)]


class Protocol(Naming, Simulation, Scenario):
    """The terms of a planned trial, frozen. The manual's page on planning lists them.

    It is flat on purpose: a field's name is also its argument in `power`, its flag, and its `InputError.field`.
    """

    scenarios: Annotated[dict[Name, dict[str, Any]], Field(max_length=MOST_SCENARIOS - 1)] = Field(default_factory=dict)
    """Others to compare with the main one, each by its name, as the settings in which it differs."""
    pilot: Pilot | None = None
    """The posterior from which assurance is found."""

    def scenario(self, name: str = MAIN) -> Scenario:
        main = {field: getattr(self, field) for field in Scenario.model_fields}
        return Scenario.checked(main | ({} if name == MAIN else self.scenarios[name]))

    @property
    def scenario_names(self) -> list[str]:
        if MAIN in self.scenarios or not all(map(str.strip, self.scenarios)):
            raise InputError(f"A further scenario needs a name, and one other than “{MAIN}”.", field="scenarios")
        return [MAIN, *self.scenarios]

    def same_numbers(self, other: "Protocol") -> bool:
        """Whether the two differ only in their names."""
        own, others = ([(name, each.scenario(name)) for name in (MAIN, *each.scenarios)] for each in (self, other))
        return own == others and all(
            getattr(self, name) == getattr(other, name) for name in (*Simulation.model_fields, "pilot")
        )

    def covariate_names(self, scenario: Scenario) -> tuple[str, ...]:
        """All for which the analysis adjusts. A pilot's stand for both baseline values."""
        baselines = [f"{self.mediator_name} at baseline"] * bool(scenario.mediator_baseline_correlation)
        score = f"{self.outcome_name} at baseline" if scenario.kind == "numeric" else "Risk score at baseline"
        baselines += [score] * bool(scenario.outcome_baseline_correlation)
        return *((self.pilot and self.pilot.covariates) or baselines), *scenario.covariates


class Prespecified(Settings):
    """What an analysis keeps of the plan that it follows, so that its report can say where it departs from it."""

    title: Name = ""
    made: Name
    people: int | None = None
    allocation: Positive
    clustering: Clustering | None = None
    clusters: int | None = None
    outcome_type: PlannedType
    outcome_name: Name
    mediator_name: Name
    control_name: Name = ""
    active_name: Name = ""
    covariates: Columns = ()
    model: Literal["dp", "regression"]
    level: Chance
    time_unit: Name | None = None
    mediator_time: Time | None = None
    horizon: Positive | None = None
    summary: Literal["risk", "rmst"] | None = None
    competing: bool = False
    scores: tuple[float, ...] = ()
    threshold: int | None = None  # the grade's place, from 0


def _from_json(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise InputError("The plan is neither a project nor valid JSON.") from None


class Following(Settings):
    plan: Annotated[Prespecified | None, BeforeValidator(_from_json)] = None
    """A project that holds the trial's plan. It sets what it can, and the report lists any departure from it."""
