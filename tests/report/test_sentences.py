import pandas as pd
import pytest

from dpmed.report import sensitivity_sentences, sentences
from tests.trials import analyze, fit_with, trial_t

SHARES = [[0.35, 0.25, 0.2, 0.15, 0.05], [0.1, 0.15, 0.2, 0.25, 0.3]]
RISKS = [[0.1, 0.2, 0.3, 0.4, 0.5], [0.2, 0.3, 0.5, 0.6, 0.8]]


@pytest.mark.parametrize(
    ("direct", "indirect", "expected"),
    [
        (
            0.09,
            0.18,
            [
                "raised",
                "was 27.0 percentage points",
                "“m”, was 18.0 percentage points (13.0 to 23.0)",
                "mediated was 67%",
            ],
        ),
        (
            -0.09,
            -0.18,
            ["lowered", "was −27.0 percentage points", "was −18.0 percentage points (−23.0 to −13.0)", "was 67%"],
        ),
        (0.3, -0.1, ["raised", "“m”, was −10.0 percentage points (−15.0 to −5.0)", "opposite directions"]),
        (0.2, 0.01, ["raised", "no clear evidence of mediation."]),
        (0.01, -0.02, ["no clear effect", "−1.0 percentage points", "of mediation, or of a direct effect."]),
    ],
)
def test_the_answer_follows_the_signs_and_the_intervals(direct, indirect, expected):
    effects = pd.DataFrame({"estimate": {"total": direct + indirect, "nde": direct, "nie": indirect}})
    effects.loc["proportion_mediated"] = indirect / (direct + indirect)
    effects = effects.assign(lower=effects["estimate"] - 0.05, upper=effects["estimate"] + 0.05, flag=None)
    said = sentences.answer(fit_with(SHARES, RISKS), effects)
    assert [part for part in expected if part not in said] == []
    assert ("proportion mediated" in said) == (abs(indirect) == 0.18)


def test_the_claim_counts_the_people_that_it_is_about():
    fit = fit_with(SHARES, RISKS)
    higher = sum(SHARES[0][low] * SHARES[1][high] for low in range(5) for high in range(low + 2, 5))
    said = sensitivity_sentences.claim(fit, chi=1.3, epsilon=2, rho=0)
    assert "1.3 times the chance of" in said
    assert f"they are {higher:.0%} of everyone" in said
    assert "times the odds" in sensitivity_sentences.claim(fit, chi=1.3, tilt="odds")
    assert "claim no hidden confounding" in sensitivity_sentences.claim(fit)


def test_a_negative_shift_is_told_as_a_lower_mean(numeric):
    assert "a mean “amount” lower by 2 than" in sensitivity_sentences.claim(numeric.fit(), delta=-2)


def test_an_interval_that_ends_at_zero_is_said_to_hang_on_the_seed():
    result = analyze(trial_t())
    level = 2 * result.effects().loc["nde", "probability_above"] - 1
    assert "For the direct effect," in sentences.near_the_edge(result.with_settings(level=level).fit())
    assert sentences.near_the_edge(result.with_settings(level=0.5).fit()) == ""


def test_with_covariates_the_claim_compares_like_with_like(numeric):
    assert "have the same covariates" in sensitivity_sentences.claim(numeric.fit(), delta=1)
