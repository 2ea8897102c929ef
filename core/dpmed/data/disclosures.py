"""Sentences on who was left out, and what was recoded."""

from collections.abc import Sequence

import numpy as np

from dpmed.data.columns import Levels
from dpmed.data.comparisons import CodedTable, Comparison
from dpmed.wording import counted, people, quoted


def disclosures(
    arms: Levels, coded: CodedTable, spelled: Sequence[Levels], comparisons: Sequence[Comparison]
) -> list[str]:
    """`arms` is of the whole table, and `spelled` has each column in use that was read as levels."""
    notes, subgroup, others = [], coded.subgroup, np.delete(arms.codes, coded.rows)
    if unassigned := int((others < 0).sum()):
        notes.append(f"Left out as not randomised, since “{arms.column}” is blank: {counted(unassigned, 'row')}.")
    compared = np.unique(arms.codes[coded.rows])
    if len(others := others[(others >= 0) & ~np.isin(others, compared)]):
        names = quoted(arms.names[arm] for arm in np.unique(others))
        notes.append(f"Left out as not in this comparison: {people(len(others))} in {names}.")
    if subgroup and (unplaced := int((~subgroup.seen).sum())):
        notes.append(f"In the whole trial but in no subgroup, since “{subgroup.name}” is blank: {people(unplaced)}.")
    if respelled := dict.fromkeys(levels.column for levels in spelled if levels.respelled):
        notes.append(
            f"Values alike but for letter case, width, spaces or a full stop were read as one in {quoted(respelled)}."
        )
    for comparison in comparisons:
        used = {covariate.name for covariate in comparison.trial.covariates} | {subgroup and subgroup.name}
        if constant := [each.name for each in comparison.randomised.covariates if each.name not in used]:
            where = f" in subgroup “{comparison.subgroup}”" if comparison.subgroup else ""
            notes.append(f"Not adjusted for, since no two people{where} are seen to differ in it: {quoted(constant)}.")
        informing = {each.name for each in comparison.trial.auxiliary}
        if idle := [each.name for each in comparison.randomised.auxiliary if each.name not in informing]:
            where = f" in subgroup “{comparison.subgroup}”" if comparison.subgroup else ""
            notes.append(f"Not used{where}, since they inform no missing value: {quoted(idle)}.")
    return list(dict.fromkeys(notes))
