"""The table of a trial's clusters and sampling weights. It names no cluster."""

from collections.abc import Iterator

import numpy as np

from dpmed.analysis.clustering import cluster_summary
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.data.trial import Trial, effective_size
from dpmed.numbers import fixed, significant_decimals, span
from dpmed.report import design_sentences
from dpmed.report.accounts import account_of
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.tables.cells import by_fit, chosen, number, row_of, table_of, words


def _range(low: float, high: float, decimals: int = 0) -> Cell:
    text = fixed(low, decimals) if low == high else span(low, high, decimals)
    return Cell(text, (float(low), float(high)), decimals)


def _cluster_rows(trial: Trial) -> Iterator[Row]:
    found = cluster_summary(trial).T
    yield row_of("Clusters", *map(number, found["clusters"]), strong=True)
    if found["clusters_of_one"]["both"]:
        yield row_of("Of those, with one person", *map(number, found["clusters_of_one"]))
    yield row_of("Mean size", *(number(size, 1) for size in found["mean_size"]))
    yield row_of("Smallest to largest size", *map(_range, found["smallest_size"], found["largest_size"]))
    names = [each.label + " (the largest of its levels')" * each.unordered for each in trial.listed_mediators]
    for row, name in zip(found.filter(regex="^icc_"), [*names, account_of(trial).quantity], strict=True):
        yield row_of(f"ICC of {name}", *(number(value, 3) for value in found[row]))


def _weight_rows(weights: np.ndarray, arm: np.ndarray) -> Iterator[Row]:
    groups, decimals = (weights[arm == 0], weights[arm == 1], weights), significant_decimals(weights.min(), 3)
    yield row_of("Smallest to largest weight", *(_range(each.min(), each.max(), decimals) for each in groups))
    yield row_of("Effective sample size", *(number(effective_size(each)) for each in groups), strong=True)


def _rows(fit: Fit) -> Iterator[Row]:
    trial = fit.trial
    units = "Rows" if trial.clusters and not trial.clusters.nested else "People"  # a crossover has each person twice
    yield row_of(f"{units} analysed", *map(number, (*trial.arm_sizes, len(trial))))
    yield from _cluster_rows(trial) if trial.clusters else ()
    yield from _weight_rows(trial.weights.values, trial.arm) if trial.weights else ()


def clusters(result: Fitted, fit: Fit | None = None) -> Table | None:
    """None for a trial with neither clusters nor sampling weights."""
    fits = chosen(result, fit)
    if not (trial := fits[0].trial).is_designed:
        return None
    actives = {arm_name(each.trial, 1) for each in fits}
    titles = arm_name(trial, 0), actives.pop() if len(actives) == 1 else "Active arm", "Both arms"
    columns = [words("Measure"), *(Column(title, parts=(title, f"{title}: largest")) for title in titles)]
    notes = [design_sentences.arrangement(each.trial) for each in fits]
    if trial.clusters:
        notes.append(
            "Someone in no cluster counts as a cluster of one. The intraclass correlation (ICC) is by analysis of "
            f"variance within arms, from clusters of two or more, with no covariates or weights"
            f"{account_of(trial).icc_note}. A negative estimate is shown as 0."
        )
    if trial.weights:
        notes.append(
            f"The weights are “{trial.weights.label}”. The effective sample size is Kish's: the square of their sum "
            "over the sum of their squares, so the arms' need not add up."
            + " It takes no account of the clusters."
            * bool(trial.clusters)
        )
    title = " and ".join(["clusters"] * bool(trial.clusters) + ["sampling weights"] * bool(trial.weights))
    return table_of(result, fits, "clusters", title.capitalize(), columns, by_fit(result, fits, _rows), notes)
