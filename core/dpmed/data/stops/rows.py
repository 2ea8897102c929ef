"""Rows that are not independent people. One cause shows in several columns, and is reported once."""

from collections.abc import Iterator
from dataclasses import replace

from dpmed.data.identifiers import visit_column
from dpmed.data.stops.clusters import cluster_stop, clustering_columns
from dpmed.data.stops.copies import copied_rows
from dpmed.data.stops.crossover import crossovers
from dpmed.data.stops.repeated_ids import repeated_ids
from dpmed.data.stops.stacked import stacked_copies
from dpmed.data.stops.study import Stop, Study
from dpmed.data.stops.therapy_groups import therapy_groups


def _numbers_members(study: Study, column: str) -> bool:
    """The first members of equal clusters have the same arms as the second."""
    cluster = study.cluster if study.clusters_keep_to_arms else None
    return bool(cluster and cluster.is_crossed_with(study.groups[column]) and not visit_column([column]))


def dependent_rows(study: Study) -> Iterator[Stop]:
    stacks = [each for each in stacked_copies(study) if each[1] or not _numbers_members(study, each[0].columns[0])]
    clusters = clustering_columns(study)
    imputed = [stop for stop, is_imputed in stacks if is_imputed]
    repeats = [*repeated_ids(study), *crossovers(study)]
    if imputed and repeats:
        imputed[0] = replace(imputed[0], saw=f"{repeats[0].saw} {imputed[0].saw}")
    if clusters and not repeats:
        repeats.append(cluster_stop(study, clusters[0]))
    if causes := [*imputed, *repeats, *(stop for stop, _ in stacks)] or [*copied_rows(study), *therapy_groups(study)]:
        columns = dict.fromkeys(column for stop in causes for column in stop.columns)
        yield replace(causes[0], columns=tuple(columns))
        # Whatever is constant within a person or a cluster keeps to one arm too, and is no further news.
        known = [study.groups[column] for column in columns if column in study.groups]
        for groups in (each for each in clusters if each.column not in columns):
            follows = bool(stacks) and groups.column in study.after_treatment
            if not (follows or any(each.determines(groups) for each in known)):
                known.append(groups)
                yield cluster_stop(study, groups)
