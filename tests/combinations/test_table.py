"""The manual's table says what the rounds find."""

import re
from pathlib import Path

import pytest

from tests.combinations.features import COUNTS, FEATURES, ODDS_AND_RISK, TIMES, TOGETHER, completed, other_than

PAGE = Path(__file__).parents[2] / "docs" / "combinations.md"
# For each column: its outcomes, and the summaries that give each of its means.
COLUMNS = [
    (("binary",), {"risk": ("usual",)}),
    (("numeric",), {"mean": ("usual",)}),
    (COUNTS, {"rate": ("usual",)}),
    (("ordinal",), {"mean": ("usual",), "threshold": ("threshold",)}),
    (TIMES, {"risk": ("usual", "horizon"), "restricted mean": ("rmst",)}),
]


def choices(*features, **values):
    """All but the plainest of `features`, and those `values`."""
    values |= {feature: FEATURES[feature][1:] for feature in features}
    return [{feature: value} for feature in values for value in values[feature]]


ROWS = {
    "Clusters, weights, imputed sets": choices("cluster", "weights", "imputation"),
    "Any mediators, auxiliary columns, a moderator, fixed_at": choices(
        "mediator", "auxiliary", "moderator", "fixed_at"
    ),
    "Covariates, subgroups, several or pooled arms, your own words": choices("covariates", "subgroup", "arms", "words"),
    "Missing at random, complete cases, missing_shift": choices(
        "missing_shift", missing=other_than("missing", "no_event")
    ),
    'missing="no_event"': choices(missing=["no_event"]),
    'model="dp"': choices(model=["dp"]),
    'horizon, summary="rmst"': choices(summary=["horizon", "rmst"]),
    "threshold": choices(summary=["threshold"]),
    "confounding": choices("confounding"),
    **{tilt: choices(tilt=[tilt]) for tilt in ("chi", "delta")},
    "risk_ratio, odds_ratio": choices(scale=ODDS_AND_RISK),
    **{scale: choices(scale=[scale]) for scale in ("hazard_ratio", "rmst_ratio", "rate_ratio", "standardised")},
    "better as higher or lower": choices(better=["higher", "lower"]),
    "better as later or sooner": choices(better=["later", "sooner"]),
}
OTHERS = {
    "covariates": choices("covariates"),
    "clusters": choices("cluster"),
    "weights": choices("weights"),
    "auxiliary columns": choices("auxiliary"),
    "a moderator": choices("moderator"),
    "mediators together": choices(mediator=TOGETHER),
    "an unordered mediator": choices(mediator=["unordered"]),
    "c": choices("confounding"),
    "χ": choices(tilt=["chi"]),
    "δ": choices(tilt=["delta"]),
}


def table():
    """Without its links and backticks."""
    text = re.sub(r"\]\([^)]*\)|[\[`]", "", PAGE.read_text(encoding="utf-8"))
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| ")]
    return {name: cells for name, *cells in rows[1:]}


def cell(choice, outcome, means):
    if "summary" in choice:
        return "yes" if completed(choice | {"outcome": outcome}) else "no"
    allowed = [
        mean
        for mean, summaries in means.items()
        if all(completed(choice | {"outcome": outcome, "summary": summary}) for summary in summaries)
    ]
    return "yes" if len(allowed) == len(means) else allowed[0] if allowed else "no"


def test_each_cell_says_which_outcomes_a_feature_takes():
    assert list(table()) == list(ROWS)
    for name, cells in table().items():
        for said, (outcomes, means) in zip(cells[:-1], COLUMNS, strict=True):
            assert {cell(choice, outcome, means) for choice in ROWS[name] for outcome in outcomes} == {said}, name


@pytest.mark.slow
def test_the_last_column_has_every_refusal_that_the_outcome_does_not_explain():
    said = {
        frozenset((choice | other).items())
        for name, cells in table().items()
        for word in filter(None, cells[-1].split(", "))
        for choice in ROWS[name]
        for other in OTHERS[word]
    }
    means = [
        {"outcome": outcome, "summary": summary} for outcome in FEATURES["outcome"] for summary in FEATURES["summary"]
    ]
    others = choices(*FEATURES.keys() - {"outcome", "summary"})
    suited = [[each for each in others if completed(mean | each)] + [mean] for mean in means]
    found = {
        frozenset((one | other).items())
        for *own, mean in suited
        for one in own
        for other in own
        if one.keys() != other.keys() and not completed(mean | one | other)
    }
    assert said == found
