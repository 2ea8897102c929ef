"""Hidden confounding as a correlation, on trials with a real hidden cause."""

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError
from dpmed.report import figures
from dpmed.report.contents import build_document
from tests.trials import analyze

STRENGTH = 0.5
MEDIATORS = {
    "continuous": lambda latent: latent,
    "binary": lambda latent: 1.0 * (latent > 0.3),
    "piled at zero": lambda latent: np.maximum(latent, 0),
}


def confounded_trial(mediator="continuous", events=False, baseline=0.6, people=6000):
    """With its true NIE. The errors of the mediator and the outcome correlate at STRENGTH."""
    rng = np.random.default_rng(0)
    arm, (age, error, apart) = np.arange(people) % 2, rng.standard_normal((3, people))
    hidden = STRENGTH * error + np.sqrt(1 - STRENGTH**2) * apart
    m = [MEDIATORS[mediator](0.6 * under + baseline * age + error) for under in (0, 1)]

    def outcome(given, value):
        latent = 0.2 * given + 0.4 * value + baseline * age + hidden - 0.3
        return 1.0 * (latent > 0) if events else latent

    own = np.where(arm, m[1], m[0])
    frame = pd.DataFrame({"arm": arm, "m": own, "y": outcome(arm, own), "age": age})
    return frame, (outcome(1, m[1]) - outcome(1, m[0])).mean()


@pytest.mark.parametrize("mediator", MEDIATORS)
@pytest.mark.parametrize("kind", ["numeric", "binary", "dp"])
def test_the_true_strength_removes_the_bias(mediator, kind):
    frame, truth = confounded_trial(mediator, kind != "numeric", 0.6 * (kind != "dp"))
    result = analyze(frame, covariates=["age"] * (kind != "dp"), chains=1, draws=300)
    naive, corrected = (result.effects(confounding=c).loc["nie"] for c in (0, STRENGTH))
    assert abs(corrected["mean"] - truth) < 3 * corrected["sd"] < naive["mean"] - truth
    assert result.effects(confounding=STRENGTH).loc["total", "mean"] == result.effects().loc["total", "mean"]


@pytest.fixture(scope="module")
def linear():
    frame = confounded_trial(people=2000)[0].assign(noise=np.random.default_rng(1).normal(size=2000))
    return frame, analyze(frame, covariates=["age", "noise"])


def residuals(frame, response, *predictors):
    design = frame[list(predictors)].assign(one=1.0)
    return frame[response] - design @ np.linalg.lstsq(design, frame[response])[0]


def test_in_a_linear_model_the_nie_is_zero_at_the_correlation_of_the_residuals(linear):
    """As Imai, Keele and Yamamoto (2010) show."""
    frame, result = linear
    row = result.robustness().loc["nie"]
    assert (
        abs(row["estimate"] - residuals(frame, "m", "arm", "age").corr(residuals(frame, "y", "arm", "age")))
        < 2 * row["sd"]
    )
    at_zero, at_tipping = (result.effects(confounding=row[name]).loc["nie"] for name in ("estimate", "tipping"))
    assert abs(at_zero["median"]) < at_zero["sd"] / 10
    assert abs(at_tipping["lower"]) < at_tipping["sd"] / 10


def test_a_covariate_is_marked_at_the_strength_that_undoes_leaving_it_out():
    rng = np.random.default_rng(0)
    arm, (age, noise) = np.arange(4000) % 2, rng.standard_normal((2, 4000))
    m = rng.normal(0.6 * arm + 0.7 * age)
    frame = pd.DataFrame({"arm": arm, "m": m, "y": rng.normal(0.3 * m + 0.8 * age), "age": age, "noise": noise})
    adjusted, omitting = analyze(frame, covariates=["age", "noise"]), analyze(frame, covariates="noise")
    table = adjusted.robustness()
    formula = 0.7 / np.hypot(0.7, 1) * 0.8 / np.hypot(0.8, 1)
    assert abs(table.at["age", "estimate"] - formula) < 3 * table.at["age", "sd"]
    assert abs(table.at["noise", "estimate"]) < 0.01
    assert table.at["age", "times"] == table.at["nie", "estimate"] / table.at["age", "estimate"]
    undone = omitting.effects(confounding=table.at["age", "estimate"]).loc["nie"]
    assert abs(undone["mean"] - adjusted.effects().at["nie", "mean"]) < 2 * undone["sd"]
    (mark,) = (each for each in figures.confounding_curve(adjusted.fit()).panels[0].layers if each.role == "extra")
    assert (mark.label, mark.x[0]) == ("As strong as age", table.at["age", "estimate"])


def test_a_range_lies_between_its_ends_and_is_wider(linear):
    low, between, high = (linear[1].effects(confounding=c).loc["nie"] for c in (0.1, (0.1, 0.4), 0.4))
    assert high["mean"] < between["mean"] < low["mean"]
    assert between["sd"] > max(low["sd"], high["sd"])


def test_it_is_not_set_together_with_the_articles_account(linear):
    with pytest.raises(InputError, match="cannot both be set"):
        linear[1].effects(confounding=0.2, delta=0.1)
    assumed = linear[1].with_settings(confounding=0.2)
    assert assumed.tipping_points().equals(linear[1].tipping_points())
    assert assumed.sensitivity().equals(linear[1].sensitivity())


def test_it_leads_the_summary(linear):
    said = " ".join(getattr(block, "text", "") for block in build_document(linear[1], ["summary"]).blocks())
    assert 0 < said.index("times as strong as “age”") < said.index("The treatment's effect on")
    assert "δ" not in said


def test_ratio_scales_get_the_e_value():
    result = analyze(confounded_trial(events=True, people=1000)[0], covariates="age", scale="risk_ratio")
    ratio = result.effects().at["nie", "estimate"]
    assert result.robustness().at["nie", "e_value"] == pytest.approx(ratio + np.sqrt(ratio * (ratio - 1)))


def test_a_follow_up_value_and_its_change_from_baseline_are_equally_robust():
    rng = np.random.default_rng(0)
    arm, before = np.arange(600) % 2, rng.normal(90, 15, 600)
    change = rng.normal(-3 * arm, 3.5)
    frame = pd.DataFrame(
        {"arm": arm, "before": before, "after": before + change, "change": change, "y": rng.normal(0.1 * change)}
    )
    after, changed = (analyze(frame, mediator=name, covariates="before") for name in ("after", "change"))
    assert after.tipping_points().at["nie", "above"] == pytest.approx(
        changed.tipping_points().at["nie", "above"], rel=0.15
    )
    assert after.robustness().at["nie", "estimate"] == pytest.approx(
        changed.robustness().at["nie", "estimate"], abs=0.03
    )
    assert after.overlap()["unmatched"].tolist() == pytest.approx(changed.overlap()["unmatched"].tolist(), abs=0.02)


def test_an_effect_is_zero_where_its_plotted_line_is_even_if_the_arm_hardly_moves_the_mediator():
    rng = np.random.default_rng(0)
    arm, mediator = np.arange(200) % 2, rng.normal(size=200)
    result = analyze(pd.DataFrame({"arm": arm, "m": mediator, "y": arm + 0.3 * mediator + rng.normal(size=200)}))
    found, grid = result.robustness()["estimate"], np.linspace(-0.99, 0.99, 199)
    lines = pd.DataFrame([result.fit().effects(confounding=c, diagnostics=False)["mean"] for c in grid], grid)
    for effect in ("nie", "nde"):
        crossings = grid[:-1][np.diff(np.sign(lines[effect])) != 0]
        assert found[effect] == pytest.approx(min(crossings, key=abs, default=np.nan), abs=0.02, nan_ok=True)
