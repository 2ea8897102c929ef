"""From coded variables to the trials that are fitted: one for each active arm, mediator and subgroup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dpmed.data.clusters import clusters_of
from dpmed.data.columns import rows_named
from dpmed.data.lattice import Lattice, integer_lattice, observed_lattice
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable, effective_size, pooled_sd
from dpmed.errors import InputError
from dpmed.wording import quoted

if TYPE_CHECKING:
    from dpmed.outcomes import Family

MOST_ARMS = 12
MOST_INTEGER_CELLS = 2001
OPTIONAL_ROLES = ("subgroup", "follow_up", "cluster", "weights")  # the fields of `CodedTable` that may be None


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


@dataclass(frozen=True, eq=False)
class Comparison:
    trial: Trial  # as it is fitted
    randomised: Trial  # before the choice about missing values
    subgroup: str | None = None  # the level, or None for everyone
    stream: int = 0  # subgroups are compared with each other, so each needs its own random numbers

    @property
    def key(self) -> tuple[str, str, str | None]:
        return self.trial.arm_names[1], self.trial.mediator.name, self.subgroup

    def flow(self) -> pd.DataFrame:
        """People by arm. The four rows after `randomised`, with any `left_before_mediator`, add up to it."""
        everyone = self.randomised
        mediator, outcome = everyone.mediator.seen, everyone.outcome.seen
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


def _integer_lattice(table: Table, trial: Trial, bounds: tuple[float, float] | None) -> Lattice:
    mediator = trial.mediator
    seen = mediator.values[mediator.seen]
    low, high = bounds or (0, seen.max())
    other_kernel = "or choose the percentile kernel."
    if (wrong := mediator.seen & ((mediator.values % 1 != 0) | (mediator.values < low))).any():
        raise InputError(
            f"The Poisson kernel needs whole numbers from {low:g} up, but “{mediator.name}” is "
            f"{mediator.values[wrong][0]:g} in {rows_named(table, trial.rows[wrong])}.",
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


def on_lattice(
    table: Table, comparisons: Sequence[Comparison], bounds: tuple[float, float] | None, every_integer: bool
) -> tuple[Comparison, ...]:
    """With a cell for every integer (the Poisson kernel's) or for each value seen. Subgroups follow their trial."""
    moved = []
    for each in comparisons:
        if each.subgroup is None:
            whole = each.randomised
            seen = whole.mediator.values[whole.mediator.seen]
            lattice = _integer_lattice(table, whole, bounds) if every_integer else observed_lattice(seen)
        trial, randomised = (replace(part, lattice=lattice) for part in (each.trial, each.randomised))
        moved.append(replace(each, trial=trial, randomised=randomised))
    return tuple(moved)


def as_analysed(randomised: Trial, missing: str) -> Trial:
    """After the choice about missing values."""
    if missing == "no_event":
        outcome = randomised.outcome
        return replace(randomised, outcome=replace(outcome, values=np.nan_to_num(outcome.values)))
    return randomised.family.complete_cases(randomised) if missing == "complete_cases" else randomised


def comparisons_of(coded: CodedTable, missing: str) -> Iterator[Comparison]:
    control, *actives = coded.treatment.levels or ()
    for active, name in enumerate(actives, 1):
        pair = np.isin(coded.treatment.values, [0, active]) if len(actives) > 1 else slice(None)
        treatment = replace(coded.treatment, values=np.sign(coded.treatment.values[pair]), levels=(control, name))
        outcome, covariates = coded.outcome.take(pair), tuple(each.take(pair) for each in coded.covariates)
        rows, follow_up = coded.rows[pair], coded.follow_up and coded.follow_up.take(pair)
        for mediator in (each.take(pair) for each in coded.mediators):
            if not mediator.seen.any():
                raise InputError(f"“{mediator.name}” is empty in arms {quoted((control, name))}.", field="mediator")
            lattice, spread = (
                observed_lattice(mediator.values[mediator.seen]),
                pooled_sd(mediator.values, treatment.values),
            )
            whole = Trial(treatment, mediator, outcome, coded.family, covariates, lattice, spread, rows, follow_up)
            if cluster := coded.cluster:
                ids = cluster.values[pair]
                whole = replace(
                    whole, clusters=clusters_of(cluster.name, cluster.label, ids, whole.arm, mediator.values)
                )
            whole = replace(whole, weights=coded.weights and coded.weights.take(pair))
            for stream, level in enumerate([None, *((coded.subgroup and coded.subgroup.levels) or ())]):
                members = whole.take(coded.subgroup.values[pair] == stream - 1) if coded.subgroup and stream else whole
                yield Comparison(as_analysed(members, missing).without_constant_covariates(), members, level, stream)
