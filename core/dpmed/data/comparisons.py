"""From coded variables to the trials that are fitted: one for each active arm, subgroup and separate mediator."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dpmed.data.clusters import clusters_of
from dpmed.data.columns import rows_named
from dpmed.data.lattice import CELLS_AMONG_SEVERAL, MOST_CELLS, Lattice, integer_lattice, observed_lattice
from dpmed.data.table import Table
from dpmed.data.trial import Mediator, Trial, Variable, effective_size, pooled_sd
from dpmed.errors import InputError
from dpmed.wording import quoted

if TYPE_CHECKING:
    from dpmed.outcomes import Family

MOST_ARMS = 12
MOST_INTEGER_CELLS = 2001
OPTIONAL_ROLES = ("subgroup", "follow_up", "cluster", "weights", "imputation")  # fields that may be None
LISTED_ROLES = ("mediators", "covariates", "auxiliary")


@dataclass(frozen=True, eq=False)
class CodedTable:
    """Everyone in the arms that are compared. A project keeps this, so that opening it codes and checks nothing."""

    rows: np.ndarray  # each person's position in the table
    treatment: Variable  # its levels are the control and then the active arms
    family: "Family"
    outcome: Variable
    mediators: tuple[Variable, ...]
    covariates: tuple[Variable, ...]
    subgroup: Variable | None
    follow_up: Variable | None = None
    cluster: Variable | None = None  # a number for each, and for each person who is in none
    weights: Variable | None = None
    imputation: Variable | None = None  # each imputed set has everyone, and follows the one before
    auxiliary: tuple[Variable, ...] = ()
    paths: str = "parallel"
    moderator: str | None = None  # the name of one of the covariates

    @property
    def sets(self) -> list[slice]:
        """Those imputed or, if there are none, everyone."""
        if not (sets := self.imputation):
            return [slice(None)]
        return [slice(*ends) for ends in pairwise(np.searchsorted(sets.values, range(len(sets.levels or ()) + 1)))]

    def take(self, people: np.ndarray | slice) -> "CodedTable":
        taken: dict[str, Any] = {
            role: tuple(each.take(people) for each in getattr(self, role)) for role in LISTED_ROLES
        }
        single = {role: getattr(self, role) for role in ("treatment", "outcome", *OPTIONAL_ROLES)}
        return replace(
            self, rows=self.rows[people], **taken, **{role: each and each.take(people) for role, each in single.items()}
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    trial: Trial  # as it is fitted
    randomised: Trial  # before the choice about missing values
    subgroup: str | None = None  # the level, or None for everyone
    stream: int = 0  # subgroups are compared with each other, so each needs its own random numbers
    set_name: str | None = None  # with imputed data, this is the first set
    other_sets: tuple["Comparison", ...] = ()

    @property
    def sets(self) -> tuple["Comparison", ...]:
        return self, *self.other_sets

    @property
    def trials(self) -> list[Trial]:
        return [each.trial for each in self.sets]

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Those raised meanwhile say which imputed set this is, if it is one."""
        try:
            yield
        except InputError as error:
            if self.set_name is None:
                raise
            text = f"In imputed set {self.set_name}: {error.text}"
            raise InputError(text, field=error.field, fix=error.fix, offers=error.offers) from None

    def with_trials(self, trials: Iterable[Trial]) -> "Comparison":
        """One for each set."""
        return _pooled([replace(each, trial=trial) for each, trial in zip(self.sets, trials, strict=True)])

    def along(self, place: int) -> "Comparison":
        """With only the mediator at that place in its trials."""

        def alone(trial: Trial) -> Trial:
            return trial.along(trial.mediators[place])

        return _pooled(
            [replace(each, trial=alone(each.trial), randomised=alone(each.randomised)) for each in self.sets]
        )

    @property
    def key(self) -> tuple[str, str, str | None]:
        return self.trial.arm_names[1], " + ".join(each.name for each in self.trial.listed_mediators), self.subgroup

    def flow(self) -> pd.DataFrame:
        """People by arm. The four rows after `randomised`, with any `left_before_mediator`, add up to it."""
        everyone = self.randomised
        mediator, outcome = everyone.mediators_seen, everyone.outcome.seen
        groups = {
            "randomised": np.ones(len(everyone), dtype=bool),
            "both_seen": mediator & outcome,
            "mediator_missing": ~mediator & outcome,
            "outcome_missing": mediator & ~outcome,
            "both_missing": ~mediator & ~outcome,
            "covariate_missing": ~everyone.covariates_seen,
        }
        counts = {name: np.bincount(everyone.arm[chosen], minlength=2) for name, chosen in groups.items()}
        counts["analysed"] = np.array(self.trial.arm_sizes)
        counts |= self.trial.family.counts(self.trial)
        if "left_before_mediator" in counts:
            # To have left is not to lack a value.
            early = self.trial.family.counts(everyone)
            counts |= {name: early[name] for name in ("left_before_mediator", "events_before_mediator")}
            counts["mediator_missing"] = counts["mediator_missing"] - early["left_before_mediator"]
        if everyone.clusters and (clusters := self.trial.clusters):
            counts["clusters"] = np.count_nonzero(everyone.clusters.sizes(everyone.arm), axis=0)
            with_outcomes = clusters.sizes(self.trial.arm, self.trial.outcome.seen)
            counts["clusters_with_outcomes"] = np.count_nonzero(with_outcomes, axis=0)
        if weights := self.trial.weights:
            sizes = [effective_size(weights.values[self.trial.arm == arm]) for arm in (0, 1)]
            counts["effective_sample_size"] = np.array(sizes)
        return pd.DataFrame(counts, index=list(everyone.arm_names)).T


def _pooled(sets: Sequence[Comparison]) -> Comparison:
    return replace(sets[0], other_sets=tuple(sets[1:]))


def _integer_lattice(table: Table, mediator: Variable, rows: np.ndarray, bounds: tuple[float, float] | None) -> Lattice:
    seen = mediator.values[mediator.seen]
    low, high = bounds or (0, seen.max())
    other_kernel = "or choose the percentile kernel."
    if (wrong := mediator.seen & ((mediator.values % 1 != 0) | (mediator.values < low))).any():
        raise InputError(
            f"The Poisson kernel needs whole numbers from {low:g} up, but “{mediator.name}” is "
            f"{mediator.values[wrong][0]:g} in {rows_named(table, pd.unique(rows[wrong]))}.",
            field="kernel",
            fix=f"Use a count, {other_kernel}",
        )
    if low % 1 or high % 1 or high - low >= MOST_INTEGER_CELLS:
        raise InputError(
            f"The Poisson kernel needs whole bounds at most {MOST_INTEGER_CELLS - 1:,} apart, not {low:g} to {high:g}.",
            field="bounds",
            fix=f"Change the bounds, {other_kernel}",
        )
    return integer_lattice(seen, int(low), int(high))


def _on(comparison: Comparison, lattice: Lattice) -> Comparison:
    parts = comparison.trial, comparison.randomised
    trial, randomised = (part.along(replace(part.mediator, lattice=lattice)) for part in parts)
    return replace(comparison, trial=trial, randomised=randomised)


def on_lattice(
    table: Table, comparisons: Sequence[Comparison], bounds: tuple[float, float] | None, every_integer: bool
) -> tuple[Comparison, ...]:
    """With a cell for every integer (the Poisson kernel's) or for each value seen. Subgroups follow their trial."""
    if comparisons[0].trial.several:  # only one model takes them
        return tuple(comparisons)
    moved = []
    for each in comparisons:
        if each.subgroup is None:
            wholes = [one.randomised for one in each.sets]
            mediator = replace(wholes[0].mediator, values=np.concatenate([one.mediator.values for one in wholes]))
            rows, seen = np.concatenate([one.rows for one in wholes]), mediator.values[mediator.seen]
            lattice = _integer_lattice(table, mediator, rows, bounds) if every_integer else observed_lattice(seen)
        moved.append(_pooled([_on(one, lattice) for one in each.sets]))
    return tuple(moved)


def as_analysed(randomised: Trial, missing: str) -> Trial:
    """After the choice about missing values."""
    if missing == "no_event":
        outcome = randomised.outcome
        return replace(randomised, outcome=replace(outcome, values=np.nan_to_num(outcome.values)))
    return randomised.family.complete_cases(randomised) if missing == "complete_cases" else randomised


def _as_mediator(pair: CodedTable, variable: Variable, place: int) -> Mediator:
    if not all(variable.seen[each].any() for each in pair.sets):
        raise InputError(f"“{variable.name}” is empty in arms {quoted(pair.treatment.levels or ())}.", field="mediator")
    lattice = observed_lattice(
        variable.values[variable.seen], CELLS_AMONG_SEVERAL if pair.mediators[1:] else MOST_CELLS
    )
    spread = float(np.mean([pooled_sd(variable.values[each], pair.treatment.values[each]) for each in pair.sets]))
    about = variable.name, variable.label, variable.values, variable.levels, variable.unordered
    return Mediator(*about, lattice=lattice, sd=spread, place=place)


def _in_clusters(trial: Trial, cluster: Variable) -> Trial:
    clusters, mediators = clusters_of(cluster.name, cluster.label, cluster.values, trial.arm), []
    for each in trial.mediators:
        levels = np.arange(len(each.levels or ()))[:, np.newaxis]
        values = np.where(each.seen, each.values == levels, np.nan) if each.unordered else each.values
        mediators.append(replace(each, cluster_means=clusters.spillover_means(values, trial.arm)))
    return replace(trial, clusters=clusters, mediators=tuple(mediators))


def _by_subgroup(
    pair: CodedTable, mediators: Sequence[Mediator], unit: float, missing: str, actives: int
) -> Iterator[Comparison]:
    """Everyone and then each subgroup, for two arms and one set."""
    subgroup, sets, ordered = pair.subgroup, pair.imputation, pair.paths == "ordered"
    whole = Trial(
        pair.treatment,
        tuple(mediators if ordered else sorted(mediators, key=lambda each: each.name)),
        pair.outcome,
        pair.family,
        pair.covariates,
        pair.rows,
        pair.follow_up,
        weights=pair.weights,
        ordered=ordered,
        auxiliary=pair.auxiliary,
        moderator_name=pair.moderator,
        standard_unit=unit,
        has_other_actives=actives > 1,
    )
    whole = _in_clusters(whole, pair.cluster) if pair.cluster else whole
    name = sets.levels[int(sets.values[0])] if sets and sets.levels else None
    for stream, level in enumerate([None, *((subgroup and subgroup.levels) or ())]):
        members = whole.take(subgroup.values == stream - 1) if subgroup and stream else whole
        yield Comparison(as_analysed(members, missing).without_constant_covariates(), members, level, stream, name)


def comparisons_of(coded: CodedTable, missing: str) -> Iterator[Comparison]:
    """Imputed sets share a lattice, so that their draws can be pooled."""
    control, *actives = coded.treatment.levels or ()
    for active, name in enumerate(actives, 1):
        pair = coded.take(np.isin(coded.treatment.values, [0, active])) if len(actives) > 1 else coded
        treatment = replace(pair.treatment, values=np.sign(pair.treatment.values), levels=(control, name))
        sets = (pair.take(each) for each in pair.sets)
        spreads = [
            pooled_sd(
                each.outcome.values, np.sign(each.treatment.values), each.weights.values if each.weights else None
            )
            for each in sets
        ]
        unit = float(np.mean(spreads))
        for together in zip(pair.mediators) if coded.paths == "separate" else [pair.mediators]:
            own = replace(pair, treatment=treatment, mediators=together)
            mediators = [_as_mediator(own, each, pair.mediators.index(each)) for each in together]
            by_set = (
                _by_subgroup(own.take(each), [one.take(each) for one in mediators], unit, missing, len(actives))
                for each in own.sets
            )
            yield from map(_pooled, zip(*by_set, strict=True))
