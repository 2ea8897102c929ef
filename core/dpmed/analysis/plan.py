"""Everything that can be settled, or refused, before any sampling."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dpmed.analysis.words import checked_words, same_words, worded
from dpmed.coding.table import code_table
from dpmed.data.comparisons import CodedTable, Comparison, on_lattice
from dpmed.data.read.encodings import guessed_text_warning
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.errors import InputError
from dpmed.models import MODELS
from dpmed.models.model import Model
from dpmed.outcomes import Family
from dpmed.sensitivity.counterfactuals import check_applies
from dpmed.spec import Presentation, Spec
from dpmed.wording import listed, quoted

MOST_FITS = 60
MOST_DRAW_BYTES = 4 * 2**30
NOT_ADDITIVE = "Each mediator is analysed alone. Their indirect effects may overlap, so they do not add up."


@dataclass(frozen=True, eq=False)
class Plan:
    table: Table
    spec: Spec  # with its seed drawn
    coded: CodedTable
    model: Model
    why: str  # a sentence on the choice of model
    comparisons: tuple[Comparison, ...]
    disclosures: tuple[str, ...]  # rows left out, cells recoded, and columns taken as they are

    @property
    def notes(self) -> tuple[str, ...]:
        """The disclosures, and what this analysis cannot give."""
        return *self.disclosures, *_limits(self.spec, self.model, self.comparisons[0].trial)

    def label(self, column: str) -> str:
        """The user's, or else the file's."""
        return self.spec.labels.get(column) or self.table.label(column)

    def with_spec(self, spec: Spec) -> "Plan":
        """Under other settings that need no refit."""
        if same_words(spec, self.spec):
            return replace(self, spec=spec)
        return replace(self, spec=spec, comparisons=tuple(worded(each, spec) for each in self.comparisons))

    @property
    def family(self) -> Family:
        return self.coded.family

    @property
    def warmup(self) -> int:
        return self.model.warmup_under(self.spec, self.sets)

    @property
    def sets(self) -> int:
        """Of imputed data; 1 if there are none."""
        return len(self.comparisons[0].sets)

    @property
    def models(self) -> list[Model]:
        """All that could be fitted to these data."""
        return [model for model in MODELS.values() if not model.obstacle(self.comparisons[0].randomised)]

    @property
    def most_draws(self) -> int:
        """The draws a chain that fit in the memory set aside for them."""
        size = sum(self.model.draw_bytes(comparison.trial) for comparison in self.comparisons)
        return MOST_DRAW_BYTES // (self.spec.chains * size)

    @cached_property
    def guessed_text(self) -> str | None:
        """A warning if a column in use holds text whose encoding was guessed."""
        coded = self.coded
        used = filter(
            None,
            [coded.treatment, *coded.mediators, *coded.auxiliary, coded.outcome, *coded.covariates, coded.subgroup],
        )
        columns = dict.fromkeys(each.name for each in used)
        return None if self.spec.encoding else guessed_text_warning(self.table, columns)

    def column_types(self) -> pd.DataFrame:
        """How each column was understood."""
        rows = {}
        for trial in (comparison.randomised for comparison in self.comparisons if comparison.subgroup is None):
            roles: list[tuple[str, Variable]] = [("mediator", each) for each in trial.listed_mediators]
            roles += [*(("auxiliary", each) for each in trial.auxiliary), ("outcome", trial.outcome)]
            for role, variable in [*roles, *(("covariate", covariate) for covariate in trial.covariates)]:
                rows[variable.name] = (
                    role,
                    trial.family.describe(variable) if role == "outcome" else _type_of(role, variable),
                )
        return pd.DataFrame.from_dict(rows, orient="index", columns=["role", "type"])


def _type_of(role: str, variable: Variable) -> str:
    if variable.levels is None:
        return "numeric"
    if role == "mediator" and not variable.unordered:
        return f"ordered: {' < '.join(variable.levels)}"
    holders = np.bincount(variable.values[variable.seen].astype(int), minlength=len(variable.levels))
    shared = [level for level, count in zip(variable.levels, holders, strict=True) if count != 1]
    unnamed = ["…"] * (len(variable.levels) - len(shared))  # past the cut, so they are only counted
    return f"categorical: {listed([*shared, *unnamed], min(6, len(shared)))}"


def _choose_model(spec: Spec, trial: Trial) -> tuple[Model, str]:
    obstacles = {model: model.obstacle(trial) for model in MODELS.values()}
    first, usable = next(iter(obstacles)), next(model for model, obstacle in obstacles.items() if not obstacle)
    model = MODELS.get(spec.model, usable)
    if obstacles[model]:
        text = f"The {model.noun} needs {model.needs}, but {obstacles[model]}."
        raise InputError(text, field="model", fix=f"Choose the {usable.noun}, or auto.")
    if spec.preset != "default" and spec.preset not in model.variants:
        raise InputError(
            f"The {spec.preset} preset belongs to the {first.noun}, "
            f"but {obstacles[first] or f'{model.name} is chosen'}.",
            field="preset",
            fix="Choose the default preset.",
        )
    reason = "it was asked for" if spec.model in MODELS else obstacles[first]
    return model, f"The {model.noun} is used, because {reason or 'the outcome is binary and there are no covariates'}."


def _limits(spec: Spec, model: Model, trial: Trial) -> list[str]:
    notes = []
    if len(spec.mediator) > 1 and not trial.several:
        notes.append(NOT_ADDITIVE)
    others = [each for other in MODELS.values() if other is not model for each in other.priors.model_fields.items()]
    if unused := [name for name, field in others if getattr(spec, name) != field.default]:
        notes.append(f"Not used, since they are not priors of the {model.noun}: {quoted(unused)}.")
    return notes


def plan_of(
    table: Table, spec: Spec, coded: CodedTable, comparisons: Sequence[Comparison], notes: Sequence[str]
) -> Plan:
    """For a table that is already coded."""
    model, why = _choose_model(spec, comparisons[0].randomised)
    if model.needs_every_integer(spec):
        comparisons = on_lattice(table, comparisons, spec.bounds, every_integer=True)
    if not same_words(spec, Presentation()):
        comparisons = [worded(each, spec) for each in comparisons]
    return Plan(table, spec, coded, model, why, tuple(comparisons), tuple(notes))


def check_all_apply(spec: Spec, comparisons: Sequence[Comparison]) -> None:
    """A horizon or a threshold must suit every arm, subgroup and imputed set."""
    for each in (one for comparison in comparisons for one in comparison.sets):
        try:
            check_applies(spec, each.trial)
        except InputError as error:
            where = f"In subgroup “{each.subgroup}”: " if each.subgroup else ""
            with each.named_in_errors():
                raise InputError(where + error.text, field=error.field, fix=error.fix) from None


def make_plan(table: Table, spec: Spec, simulated: bool = False) -> Plan:
    """`simulated` data skip the stops, since they are known to be what they seem."""
    if spec.seed is None:
        spec = spec.replace(seed=secrets.randbelow(10**9))
    coded, comparisons, notes = code_table(table, spec, simulated)
    plan = plan_of(table, checked_words(table, coded, spec), coded, comparisons, notes)
    check_all_apply(spec, plan.comparisons)
    if len(plan.comparisons) > MOST_FITS:
        raise InputError(
            f"These arms, mediators and subgroups make {len(plan.comparisons)} fits, and the limit is {MOST_FITS}.",
            field="mediator",
        )
    check_draws(plan, spec.draws or 0)
    return plan


def check_draws(plan: Plan, draws: int) -> None:
    if draws > plan.most_draws:
        raise InputError(
            f"{draws:,} draws a chain would take more than {MOST_DRAW_BYTES // 2**30} GB.",
            field="draws",
            fix=f"Ask for at most {plan.most_draws:,}.",
        )
