"""Tables of whether the fit can be trusted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from dpmed.analysis import diagnosis, refits
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.checks.convergence import HIGHEST_RHAT, LOWEST_ESS
from dpmed.checks.overlap import FLAG_ABOVE, REACH_IN_SDS, WITHHOLD_ABOVE
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.numbers import level_text, percent, telling_decimals
from dpmed.progress import Progress
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.document import Column, Row, Table
from dpmed.report.mediator_names import mediator_labels
from dpmed.report.names import EFFECTS, MEANS, PRIORS, STATUSES
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words
from dpmed.report.tables.estimates import usual_cells
from dpmed.wording import uncapitalised


def convergence(result: Fitted, fit: Fit | None = None) -> Table:
    fits = chosen(result, fit)
    shown = effect_display(fits[0].comparison.trial)

    def rows_of(fit: Fit) -> Iterator[Row]:
        # Any mediators' own effects come last, in the user's order.
        found, paths = fit.convergence.table, [f"Through {label}" for label in mediator_labels(fit.trial)]
        labels = [(EFFECTS | MEANS)[name] for name in found.index[: len(found) - len(paths) * fit.trial.several]]
        for label, (_, row) in zip(labels + paths * fit.trial.several, found.iterrows(), strict=True):
            rhat = cells.number(row["rhat"], telling_decimals([row["rhat"]], 3, HIGHEST_RHAT))
            sizes = (cells.number(row[kind] // 1) for kind in ("ess", "ess_tail"))
            yield row_of(label, rhat, *sizes, cells.number(shown.factor * row["mcse"], shown.decimals + 1))

    columns = [words("Quantity"), *map(Column, ("R-hat", "Bulk ESS", "Tail ESS", replace(shown, name="MCSE").title))]
    notes = [
        f"A result is fit to report when every rank-normalised R-hat is {HIGHEST_RHAT} or less and every effective "
        f"sample size (ESS) is {LOWEST_ESS:,} or more. MCSE is the Monte Carlo standard error of the posterior mean. "
        "Effects are differences, with no hidden confounding.",
        "All are within the imputed sets, whose differences are part of the intervals." * (result.plan.sets > 1),
        account_of(fits[0].comparison.trial).compared,
    ]
    return table_of(result, fits, "convergence", "Convergence", columns, by_fit(result, fits, rows_of), notes)


def overlap(result: Fitted, fit: Fit | None = None) -> Table:
    fits = chosen(result, fit)

    several = fits[0].trial.several

    def rows_along(fit: Fit) -> Iterator[Row]:
        for arm, unmatched in enumerate(fit.overlap.unmatched):
            verdict = (
                "withheld" if unmatched > WITHHOLD_ABOVE else "flagged" if fit.overlap.flagged[arm] else "supported"
            )
            needs = ("NDE and NIE", "Other decomposition")[arm]
            found = [cells.setting(fit.overlap.reach), cells.share(unmatched)]
            yield row_of(*[fit.trial.mediator.label] * several, arm_name(fit.trial, arm), *found, f"{needs} {verdict}")

    def rows_of(fit: Fit) -> Iterator[Row]:
        return (row for each in fit.along_each for row in rows_along(each))

    columns = [
        *[words("Mediator")] * several,
        words("Arm"),
        Column("Reach"),
        Column("Unmatched, %"),
        Column("Consequence"),
    ]
    notes = [
        f"A person is unmatched when no one in the other arm has a mediator value near in rank and within reach "
        f"({REACH_IN_SDS} SD, or more in a very small trial), and an outcome. "
        + "The value is taken less what the covariates predict. "
        * fits[0].overlap.given_covariates
        + f"Effects are flagged above {percent(FLAG_ABOVE)} by more than chance, "
        f"and withheld above {percent(WITHHOLD_ABOVE)}.",
        "The worst mediator decides. Each is judged alone, so a combination of values that one arm lacks goes unseen."
        * several,
        "For an unordered mediator, a match has the same level."
        * any(each.unordered for fit in fits for each in fit.trial.mediators),
    ]
    title = f"Overlap of the arms in {'each' if several else 'the'} mediator"
    return table_of(result, fits, "overlap", title, columns, by_fit(result, fits, rows_of), notes)


def checks(result: Fitted, fit: Fit | None = None, progress: Progress | None = None, name_rows: bool = False) -> Table:
    """A report names no one's row, and so leaves `name_rows` off."""
    fits = chosen(result, fit)

    def rows_of(fit: Fit) -> Iterator[Row]:
        for name, verdict in diagnosis.verdicts(result.plan, fit, progress).items():
            said = " ".join(filter(None, [verdict.finding_with_rows if name_rows else verdict.finding, verdict.advice]))
            yield row_of(diagnosis.CHECK_TITLES[name], STATUSES[verdict.status], said, strong=verdict.status == "fail")

    columns = [words("Check"), words("Verdict"), words("Finding")]
    return table_of(result, fits, "checks", "Checks of the fit", columns, by_fit(result, fits, rows_of))


def _alternatives(
    result: Fitted,
    fits: list[Fit],
    name: str,
    title: str,
    first: str,
    labels: Mapping[str, str],
    found_for: Callable[[Fit], pd.DataFrame],
    changes: dict[str, Any],
) -> Table:
    fits = [each.summarised(**changes) for each in fits]
    trial, settings, notes = fits[0].trial, fits[0].settings(**changes), dict[str, list[str]]()

    def rows_of(fit: Fit) -> Iterator[Row]:
        for at, (key, rows) in enumerate(found_for(fit).groupby(level=0, sort=False)):
            rows = rows.droplevel(0)
            label = labels[key] + refits.remarks(rows)
            if at and rows["note"].iloc[0]:
                notes.setdefault(label, []).append(rows["note"].iloc[0])
            if rows["estimate"].isna().all():
                yield row_of(label, "not fitted")
                continue
            yield row_of(label, *usual_cells(fit, rows, settings), strong=not at)

    rows = by_fit(result, fits, rows_of)
    columns = [words(first), *(cells.joint_column(EFFECTS[effect]) for effect in USUAL_EFFECTS)]
    opening = (
        f"Intervals are at {level_text(settings.level)}, and all rows assume "
        "no hidden confounding and no shift of missing outcomes. Bold marks this analysis."
    )
    title += f": {uncapitalised(effect_display(trial, settings.scale).title)}"
    said = (
        f"{label}: {each[0]}" if len(set(each)) == 1 else f"{label}, in the order above: {' '.join(each)}"
        for label, each in notes.items()
    )
    return table_of(result, fits, name, title, columns, rows, [opening, account_of(trial).compared, *said])


def other_models(result: Fitted, fit: Fit | None = None, progress: Progress | None = None, **changes: Any) -> Table:
    def found_for(fit: Fit) -> pd.DataFrame:
        return refits.other_models(result.plan, fit, progress, **changes)

    title = "The effects under other models"
    return _alternatives(
        result, chosen(result, fit), "other_models", title, "Model", refits.MODEL_LABELS, found_for, changes
    )


def prior_sensitivity(
    result: Fitted, fit: Fit | None = None, progress: Progress | None = None, **changes: Any
) -> Table:
    def found_for(fit: Fit) -> pd.DataFrame:
        return refits.prior_sensitivity(result.plan, fit, progress, **changes)

    title = "The effects under narrower and wider priors"
    return _alternatives(result, chosen(result, fit), "prior_sensitivity", title, "Priors", PRIORS, found_for, changes)


def influence(result: Fitted, fit: Fit | None = None, progress: Progress | None = None, **changes: Any) -> Table:
    def found_for(fit: Fit) -> pd.DataFrame:
        return refits.influence(result.plan, fit, progress, **changes)

    title, labels = (
        f"The effects without the few people{' or clusters' * bool(result.spec.cluster)} who weigh most",
        {"everyone": "Everyone", "without": "Without them"},
    )
    return _alternatives(result, chosen(result, fit), "influence", title, "People", labels, found_for, changes)
