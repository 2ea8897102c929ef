"""What the checks look at, and what they report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dpmed.data.clusters import LEAST_SHARE, is_constant_within
from dpmed.data.columns import LARGEST_NUMBER, Levels, holds_numbers, parsed, plainly_categorical
from dpmed.data.stops.chance import tamed
from dpmed.data.stops.groups import Groups, repeating_columns
from dpmed.data.table import Table
from dpmed.errors import Offer
from dpmed.spec import Spec


@dataclass(frozen=True)
class Stop:
    columns: tuple[str, ...]  # `as_is` may name any of them, and the first is offered
    saw: str
    fix: str
    # Follows "although" in reports, so it quotes no cell and no row. Without it, `as_is` does not lift the stop.
    accepted: str | None
    field: str = "as_is"
    offers: Sequence[Offer] = ()
    denial: str = ""  # what taking it as it is claims, where that says more


class Study:
    """The rows that are compared. Columns have not been coded yet, so any of them may be empty or mistyped."""

    def __init__(self, whole: Table, table: Table, roles: Spec, arms: Levels, control: int) -> None:
        self.whole, self.table, self.roles = whole, table, roles
        order = sorted(np.flatnonzero(arms.counts), key=lambda arm: arm != control)
        self.arm = pd.Index(order).get_indexer(arms.codes)  # 0 is the control
        self.arm_names = [arms.names[arm] for arm in order]
        self.responses = (*roles.mediator, str(roles.outcome))
        self.after_treatment = (*self.responses, *roles.auxiliary)  # so their values may well keep to one arm
        self.adjusted_for = tuple(dict.fromkeys(filter(None, (*roles.covariates, roles.moderator))))
        self.lengths = tuple(filter(None, (roles.time, roles.exposure)))  # of follow-up

    def field_of(self, column: str) -> str:
        roles = self.roles
        named = {roles.subgroup: "subgroup", roles.treatment: "treatment", roles.outcome: "outcome"}
        named |= {roles.time: "time", roles.exposure: "exposure", roles.moderator: "moderator"}
        named |= {roles.cluster: "cluster", roles.weights: "weights", roles.imputation: "imputation"}
        listing = (field for field in ("mediator", "auxiliary") if column in getattr(roles, field))
        return named.get(column) or next(listing, "covariates")

    def _is_amount(self, column: str) -> bool:
        if self.table.frame[column].dtype.kind in "Mm" or column in self.roles.categorical:
            return False
        if column in (*self.after_treatment, *self.lengths, *self.roles.numeric):
            return holds_numbers(self.table, column)
        return not plainly_categorical(self.table, column)

    @cached_property
    def amounts(self) -> dict[str, np.ndarray]:
        """The columns in use that are taken as numbers, with NaN for any cell that is not one."""
        columns = filter(self._is_amount, (*self.after_treatment, *self.lengths, *self.adjusted_for))
        numbers = {column: parsed(self.table.frame[column])[0] for column in columns}
        return {column: np.where(abs(each) <= LARGEST_NUMBER, each, np.nan) for column, each in numbers.items()}

    def values(self, column: str) -> np.ndarray:
        """An amount's numbers, or else a number for each spelling."""
        if column in self.amounts:
            return self.amounts[column]
        codes = pd.factorize(self.table.frame[column])[0]
        return np.where(codes < 0, np.nan, codes)

    @cached_property
    def residuals(self) -> list[np.ndarray]:
        """Each mediator and the outcome, with their tails drawn in, less the mean of the arm."""
        found = []
        for values in (tamed(self.values(column)) for column in self.responses):
            seen, arms = ~np.isnan(values), len(self.arm_names)
            sums, sizes = (np.bincount(self.arm[seen], weights, arms) for weights in (values[seen], None))
            found.append(values - (sums / np.maximum(sizes, 1))[self.arm])
        return found

    @cached_property
    def groups(self) -> dict[str, Groups]:
        """For each column but the arm and the weights whose values repeat."""
        found = repeating_columns(self.table.frame, self.arm)
        return {each.column: each for each in found if each.column not in (self.roles.treatment, self.roles.weights)}

    @cached_property
    def weights(self) -> np.ndarray:
        return parsed(self.table.frame[self.roles.weights])[0] if self.roles.weights else np.ones(len(self.arm))

    @property
    def cluster(self) -> Groups | None:
        """The column that has that role, if it repeats."""
        return self.groups.get(self.roles.cluster) if self.roles.cluster else None

    @cached_property
    def units(self) -> np.ndarray:
        """Each row's cluster, from 0. A row that has none is its own."""
        codes = self.cluster.codes if self.cluster else np.full(len(self.arm), -1)
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)

    @cached_property
    def clusters_keep_to_arms(self) -> bool:
        if not (cluster := self.cluster):
            return False
        mixed = np.count_nonzero(cluster.people, axis=1) > 1
        return bool(cluster.sizes[mixed].sum() < LEAST_SHARE * cluster.sizes[cluster.sizes > 1].sum())

    def is_of_cluster(self, values: np.ndarray) -> bool:
        return self.cluster is not None and is_constant_within(values, self.units)

    def once_a_cluster(self, codes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """One row for each code that each cluster has, and the mean residuals of the rows that it stands for."""
        pairs = self.units.astype(np.int64) * (codes.max() + 2) + codes + 1
        _, rows, pair = np.unique(pairs, return_index=True, return_inverse=True)
        return rows, [pd.Series(values).groupby(pair).mean().to_numpy() for values in self.residuals]
