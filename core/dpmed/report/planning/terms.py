"""What a protocol's terms are called, and the tables of those in force and of the effects that they imply."""

from collections.abc import Mapping
from typing import Any

from dpmed.numbers import MISSING, brief, significant_decimals
from dpmed.outcomes import FAMILIES
from dpmed.planning.outcomes import OUTCOMES
from dpmed.planning.population import Population
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.names import ROW_LABELS
from dpmed.report.tables import cells
from dpmed.spec.planning import MAIN, OUTCOME_TERMS, Scenario

TITLES = {
    "outcome_type": "Kind of outcome",
    "effect_on_mediator": "Treatment's effect on the mediator",
    "mediator_sd": "SD of the mediator",
    "mediator_share": "Control arm's share with the mediator",
    "effect_on_outcome": "Mediator's effect on the outcome",
    "direct_effect": "Direct effect of the treatment",
    "outcome_sd": "SD of the outcome",
    "control_risk": "Control arm's risk",
    "control_rate": "Control arm's rate",
    "dispersion": "Dispersion of the count",
    "control_shares": "Control arm's share in each grade",
    "scores": "Scores of the grades",
    "threshold": "Threshold",
    "median_survival": "Control arm's median time",
    "mediator_time": "Time of the mediator",
    "follow_up": "Follow-up",
    "accrual": "Recruitment period",
    "horizon": "Horizon",
    "summary": "What is compared",
    "early_risk": "Control arm's risk by the mediator's time",
    "competing_risk": "Risk of a competing event",
    "mediator_baseline_correlation": "Mediator's correlation with baseline",
    "outcome_baseline_correlation": "Outcome's correlation with baseline",
    "covariates": "Further covariates",
    "allocation": "Allocation, active to each control",
    "dropout": "Share who drop out",
    "missing_mediator": "Share with no mediator",
    "cluster_size": "People in a cluster",
    "clustering": "The clusters are",
    "cluster_cv": "Variation in their size (CV)",
    "icc": "Intraclass correlation of the outcome",
    "mediator_icc": "Intraclass correlation of the mediator",
    "spillover": "Spillover from the cluster's mean",
    "model": "Model",
    "level": "Level of the intervals",
}
CHOICES: dict[str, dict[str, str]] = {
    "outcome_type": {name: FAMILIES[name].title for name in OUTCOME_TERMS},
    "summary": {"risk": "Risk by the horizon", "rmst": "Restricted mean time"},
    "clustering": {"randomised": "Randomised", "active_arm": "Active arm's groups", "sites": "Sites with both arms"},
    "model": {"auto": "Automatic", "dp": "Dirichlet process", "regression": "Flexible regression"},
}  # fmt: skip


def measure_of(term: str, scenario: Scenario) -> str:
    """What an effect is stated as; empty for any other term."""
    ratio, binary = OUTCOMES[scenario.kind].ratio, scenario.mediator_share is not None
    per_unit = (ratio or "difference") if binary else f"{ratio or 'slope'} for one unit"
    return {
        "effect_on_mediator": "difference in shares" if binary else "difference in means",
        "effect_on_outcome": per_unit,
        "spillover": f"{ratio or 'slope'} for one unit",
        "direct_effect": ratio or "difference",
    }.get(term, "")


def title_of(term: str, scenario: Scenario) -> str:
    return f"{TITLES[term]} ({measure})" if (measure := measure_of(term, scenario)) else TITLES[term]


def terms_in_force(population: Population) -> dict[str, Any]:
    """With the defaults that matter filled in, and without those that add nothing to the trial."""
    scenario = population.scenario
    filled: dict[str, Any] = {"outcome_type": scenario.kind, "direct_effect": int(bool(population.outcome.ratio))}
    filled |= {"mediator_sd": 1} if scenario.mediator_share is None else {}
    filled |= population.outcome.defaults(population.control)
    filled |= {"clustering": "randomised", "mediator_icc": scenario.icc} if scenario.cluster_size else {}
    found = {
        term: filled.get(term) if value is None else value for term, value in dict(scenario).items() if term in TITLES
    }
    idle = {"model": "auto", "mediator_baseline_correlation": 0, "outcome_baseline_correlation": 0}
    return {term: value for term, value in found.items() if value not in (None, (), idle.get(term))}


def _shown(term: str, value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(each if isinstance(each, str) else brief(each) for each in value)
    return MISSING if value is None else CHOICES[term][value] if term in CHOICES else brief(value)


def scenario_heading(name: str, among: Mapping[str, Any], width: int) -> list[Row]:
    return [Row((Cell(f"Scenario: {name}"), *[Cell()] * (width - 1)), "heading")] * (len(among) > 1)


def terms_table(populations: Mapping[str, Population], time_unit: str | None) -> Table:
    rows: dict[str, dict[str, str]] = {}
    in_force = {name: terms_in_force(each) for name, each in populations.items()}
    for term in TITLES:
        for name, population in populations.items():
            if (value := in_force[name].get(term)) is not None:
                rows.setdefault(title_of(term, population.scenario), {})[name] = _shown(term, value)
    columns = (cells.words("Term"), *(cells.words(name if len(populations) > 1 else "Value") for name in populations))
    main = populations[MAIN].scenario
    notes = ["Risks, SDs and correlations are those of the control arm as a whole."]
    notes += ["Ratios compare people who are otherwise alike."] * bool(OUTCOMES[main.kind].ratio)
    notes += [f"Times are in {time_unit}s."] * bool(time_unit and main.follow_up)
    body = (cells.row_of(title, *(row.get(name, MISSING) for name in populations)) for title, row in rows.items())
    return Table("terms", "What the calculation assumes", columns, tuple(body), footnotes=(" ".join(notes),))


def effect_decimals(population: Population) -> int:
    """Three digits of the largest difference."""
    largest = max(abs(value) for value in population.implied().values())
    return significant_decimals(largest, 3) if largest > 1e-9 * population.unit else 2


def implied_effects(populations: Mapping[str, Population]) -> Table:
    """With each scale that any scenario has."""
    scales = {title: scale for each in populations.values() for scale, title in each.outcome.family.scales.items()}
    columns, rows = (cells.words("Effect"), *map(Column, scales)), []
    for name, population in populations.items():
        own, decimals = population.outcome.family.scales, effect_decimals(population)
        found = {title: population.implied(scale) for scale, title in own.items()}
        rows += scenario_heading(name, populations, len(columns))
        for effect in found[own["difference"]]:
            shown = (
                cells.number(found[title][effect], decimals if scale == "difference" else 2)
                if title in found
                else Cell()
                for title, scale in scales.items()
            )
            rows.append(cells.row_of(ROW_LABELS[effect], *shown, strong=effect == "nie"))
    note = "These are the true effects in the simulated trials."
    if OUTCOMES[populations[MAIN].scenario.kind].ratio in ("odds ratio", "hazard ratio"):
        note += " They compare whole arms, and so differ from ratios between people who are otherwise alike."
    return Table("implied_effects", "The effects that these terms imply", columns, tuple(rows), footnotes=(note,))
