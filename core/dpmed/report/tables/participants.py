"""Tables of who was analysed and what was seen. They hold summaries only, never a participant's row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.plan import Plan
from dpmed.data.clusters import Arrangement
from dpmed.data.comparisons import Comparison
from dpmed.data.trial import Trial, Variable
from dpmed.numbers import MISSING, fixed, percent, significant_decimals, span
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import flow_note
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.imputation_sentences import of_first_set
from dpmed.report.tables import cells
from dpmed.report.tables.cells import chosen, heading, row_of, table_of, words
from dpmed.wording import counted

MOST_LEVELS_LISTED = 12
ARRANGEMENTS = {
    Arrangement.RANDOMISED: "randomised clusters",
    Arrangement.ONE_ARM: "clusters within an arm",
    Arrangement.BOTH_ARMS: "clusters that hold both arms",
}
Arms = list[tuple[Comparison, int]]


def _arms(comparisons: Sequence[Comparison], mediator: str | None) -> Arms:
    """The control and each active arm, as a comparison of this mediator and the arm's place in it."""
    own = [each for each in comparisons if each.key[1] == mediator]
    return [(own[0], 0), *((each, 1) for each in own)]


def _by_mediator(comparisons: Sequence[Comparison]) -> list[Arms]:
    return [_arms(comparisons, name) for name in dict.fromkeys(each.key[1] for each in comparisons)]


def left_out_in_building(plan: Plan) -> str:
    """A population such as per protocol is not everyone randomised. Empty if the table kept everyone."""
    if not (count := len(plan.table.excluded)):
        return ""
    return f"This does not count {counted(count, 'row')} left out in building the table, randomised or not."


def _summarised(plan: Plan, comparison: Comparison) -> Comparison:
    trial = comparison.trial
    return replace(comparison, trial=replace(trial, family=trial.family.summarised(plan.spec, trial)))


def planned_flow(plan: Plan, comparisons: Sequence[Comparison] = ()) -> Table:
    """Needs no fit. By default, of every whole comparison."""
    comparisons = comparisons or [_summarised(plan, each) for each in plan.comparisons if each.subgroup is None]
    groups, rows, account = _by_mediator(comparisons), [], account_of(comparisons[0].trial)
    left_out = left_out_in_building(plan)
    for arms in groups:
        counts = [(account.flow(each), arm) for each, arm in arms]
        if len(groups) > 1:
            rows.append(Row((Cell(arms[0][0].trial.mediator.label), *[Cell()] * len(arms)), "heading"))
        for name, (label, _) in counts[0][0].items():
            if name != "covariate_missing" or comparisons[0].randomised.covariates:
                label += ", and in the population" * bool(left_out and name == "randomised")
                found = (cells.number(own[name][1][arm]) for own, arm in counts)
                rows.append(row_of(label, *found, strong=name in ("randomised", "analysed")))
    columns = (words("People"), *(Column(arm_name(each.trial, arm)) for each, arm in groups[0]))
    said = left_out, account.missing_values(plan.spec.missing), account.flow_note, flow_note(account.trial)
    notes = tuple(filter(None, [of_first_set(plan), *said]))
    return Table("flow", "Participant flow and missing values", columns, tuple(rows), footnotes=notes)


def planned_column_types(plan: Plan) -> Table:
    trial = plan.comparisons[0].trial
    types = [(trial.treatment.name, "arm", f"the control is “{trial.arm_names[0]}”"), *plan.column_types().itertuples()]
    if trial.follow_up and trial.follow_up.name not in (name for name, *_ in types):
        types.append((trial.follow_up.name, account_of(trial).follow_up_role, "numeric"))
    types += [(trial.clusters.name, "cluster", ARRANGEMENTS[trial.clusters.arrangement])] if trial.clusters else []
    types += [(trial.weights.name, "weights", "sampling weights")] if trial.weights else []
    types += [(plan.spec.subgroup, "subgroup", "categorical")] if plan.spec.subgroup else []
    types += [(sets.name, "imputation", f"{plan.sets} imputed sets")] if (sets := plan.coded.imputation) else []
    roles = {plan.spec.moderator: "moderator and covariate"}
    types = [(name, roles.get(name, role) if role == "covariate" else role, kind) for name, role, kind in types]
    rows = tuple(
        row_of(name + f" ({plan.label(name)})" * (plan.label(name) != name), role.capitalize(), kind)
        for name, role, kind in types
    )
    return Table("column_types", "How each column was read", (words("Column"), words("Role"), words("Read as")), rows)


def _of_result(result: Fitted, fits: Sequence[Fit], table: Table) -> Table:
    return table_of(result, fits, table.name, table.title, table.columns, table.rows, table.footnotes)


def flow(result: Fitted, fit: Fit | None = None) -> Table:
    fits = chosen(result, fit)
    return _of_result(
        result, fits, planned_flow(result.plan, [replace(each.comparison, trial=each.trial) for each in fits])
    )


def column_types(result: Fitted, fit: Fit | None = None) -> Table:
    return _of_result(result, chosen(result, fit), planned_column_types(result.plan))


def _count(count: int, among: int) -> Cell:
    if not among:
        return Cell(MISSING)
    return Cell(f"{count:,} ({percent(count / among, 1)})", (float(count), 100 * count / among), 1)


def _summary(variable: Variable, by_arm: list[np.ndarray], role: str, every_level: bool) -> Iterator[Row]:
    seen = [values[~np.isnan(values)] for values in by_arm]
    pooled = np.concatenate(seen)
    yield heading(f"{variable.title}{role}")
    if variable.levels is None and not np.isin(pooled, (0, 1)).all():
        decimals = significant_decimals(pooled.std())
        moments = [(each.mean(), each.std(ddof=1)) if len(each) > 1 else (np.nan, np.nan) for each in seen]
        yield row_of(
            "Mean (SD)", *(Cell(f"{fixed(a, decimals)} ({fixed(b, decimals)})", (a, b), decimals) for a, b in moments)
        )
        # The definition that SAS uses by default.
        cuts = [
            np.quantile(each if len(each) else [np.nan], [0.5, 0.25, 0.75], method="averaged_inverted_cdf")
            for each in seen
        ]
        yield row_of(
            "Median (quartiles)",
            *(Cell(f"{fixed(a, decimals)} ({span(b, c, decimals)})", (a, b, c), decimals) for a, b, c in cuts),
        )
    else:
        levels = variable.levels or ("0", "1")
        counts = np.array([np.bincount(each.astype(int), minlength=len(levels)) for each in seen]).T
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        # A category that one person alone has would pick that person out.
        named = (
            order[counts.sum(axis=1)[order] != 1][:MOST_LEVELS_LISTED] if len(levels) > 2 and not every_level else order
        )
        listed = {levels[level]: counts[level] for level in sorted(named)}
        if len(rest := np.setdiff1d(order, named)):
            listed[f"{len(rest):,} more"] = counts[rest].sum(axis=0)
        for label, found in listed.items():
            yield row_of(f"{label}, n (%)", *(_count(int(n), len(each)) for n, each in zip(found, seen, strict=True)))
    if len(pooled) < sum(map(len, by_arm)):
        yield row_of("Missing, n", *(cells.number(np.isnan(values).sum()) for values in by_arm))


def _covariate(at: int, trial: Trial) -> Variable:
    return trial.covariates[at]


def _mediator(at: int, trial: Trial) -> Variable:
    return trial.listed_mediators[at]


def _auxiliary(at: int, trial: Trial) -> Variable:
    return trial.auxiliary[at]


def baseline(result: Fitted, fit: Fit | None = None) -> Table:
    """Covariates, mediators and the outcome by arm, before anyone is left out for a missing value."""
    fits = chosen(result, fit)
    groups, rows = _by_mediator([each.comparison for each in fits]), list[Row]()

    def add(arms: Arms, variable: Callable[[Trial], Variable], role: str = "", every_level: bool = False) -> None:
        trials = [(each.randomised, arm) for each, arm in arms]
        by_arm = [variable(trial).values[trial.arm == arm] for trial, arm in trials]
        rows.extend(_summary(variable(trials[0][0]), by_arm, role, every_level))

    covariates, account = fits[0].comparison.randomised.covariates, account_of(fits[0].trial)
    for at in range(len(covariates)):
        add(groups[0], partial(_covariate, at))
    for arms in groups:
        for at in range(len(arms[0][0].randomised.mediators)):
            add(arms, partial(_mediator, at), " (mediator)")
    for at in range(len(fits[0].comparison.randomised.auxiliary)):
        add(groups[0], partial(_auxiliary, at), " (auxiliary)")
    add(groups[0], lambda trial: account_of(trial).shown_outcome, " (outcome)", every_level=True)
    if account.trial.follow_up:
        add(groups[0], attrgetter("follow_up"), f" ({account.follow_up_meaning})")
    columns = [words("Variable")]
    for each, arm in groups[0]:
        name = f"{arm_name(each.trial, arm)} (N = {each.randomised.arm_sizes[arm]:,})"
        columns.append(Column(name, parts=(name, "In brackets, first", "In brackets, second")))
    title = f"{'Baseline and observed' if covariates else 'Observed'} values by arm"
    notes = [
        "Everyone in these arms, analysed or not. Percentages are of those with a value.",
        "These values are unweighted: they describe the sample, and not the population." * bool(account.trial.weights),
        of_first_set(result.plan),
        account.baseline_note,
        left_out_in_building(result.plan),
    ]
    return table_of(result, fits, "baseline", title, columns, rows, notes)
