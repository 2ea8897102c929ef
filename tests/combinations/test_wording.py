"""What the first page and the methods say where two features bear on one sentence."""

import pytest

import dpmed
from dpmed.report import design_sentences, figures, missing_sentences, path_sentences, sensitivity_sentences, sentences
from dpmed.report.contents import build_document
from dpmed.report.contents.brief import methods_paragraph
from dpmed.report.display import effect_display
from tests.combinations.features import completed
from tests.combinations.invented import invented
from tests.report.readers import texts


def analysed(**chosen):
    """By default with a binary mediator, in which the arms always overlap."""
    frame, settings = invented(completed({"mediator": "binary"} | chosen), seed=0)
    return dpmed.analyze(frame, **settings, chains=2, warmup=30, draws=30)


def test_what_would_overturn_a_result_is_not_said_of_estimates_that_assume_a_departure():
    result = analysed(missing="at_random")
    plain, departed = (
        " ".join(texts(build_document(each, style="brief")))
        for each in (result, result.with_settings(chi=1.5, missing_shift=(0, 1)))
    )
    for qualifier in (
        "Assuming hidden confounding with a risk ratio",
        "With no hidden confounding, the",
        "Without the assumed shift, ",
    ):
        assert (qualifier in plain, qualifier in departed) == (False, True)


@pytest.mark.parametrize(
    ("cluster", "counts"),
    [
        ("randomised", "with 12 clusters in High dose, 12 in Low dose and 12 in Placebo."),
        ("one_arm", "numbered 12 in High dose, 12 in Low dose and 0 in Placebo."),
    ],
)
def test_the_design_of_three_arms_is_told_once(cluster, counts):
    result = analysed(arms="three", cluster=cluster, weights=True)
    said = design_sentences.design(*(fit.trial for fit in result.whole_fits))
    assert counts in said
    assert said.count("People were weighted") == said.count("of equal weight") == 1


def test_outcomes_that_imputed_sets_still_lack_are_not_given_as_all_that_were_missing():
    said = missing_sentences.missing_outcomes(analysed(imputation=True, missing="at_random"))
    assert said.index("filled in beforehand") < said.index("The outcome was still missing for")


@pytest.mark.parametrize(("missing", "said"), [("complete_cases", "followed no further"), ("no_event", "as censored")])
def test_the_methods_say_what_a_time_to_an_event_does_with_missing_values(missing, said):
    assert said in methods_paragraph(analysed(outcome="time", missing=missing))


def test_a_moderated_ratio_is_held_against_1():
    said = path_sentences.moderation_sentence(analysed(moderator=True, scale="risk_ratio").fit())
    assert "zero" not in said
    assert any(f"{side} 1 " in said for side in ("above", "below", "holds"))


def test_each_mediators_figure_has_the_warnings_of_imputed_sets_under_confounding():
    result = analysed(outcome="numeric", mediator="parallel", imputation=True)
    for fit in (result.fit(), result.with_settings(confounding=0.3).fit()):
        for each in fit.along_each:
            assert figures.histogram(each).warnings == tuple(fit.warnings)


def test_estimates_that_assume_a_hidden_cause_say_so_first_and_stand_beside_those_that_do_not():
    result = analysed()
    assumed = result.with_settings(confounding=0.3).fit()
    plain = effect_display(assumed.trial).phrase(result.effects().loc["nie"])
    opening = "Assuming that a hidden cause gives the mediator and the outcome a correlation of 0.3, the indirect"
    assert opening in sentences.answer(assumed)
    assert f"the indirect effect would be {plain}." in sensitivity_sentences.hidden_cause(assumed)


def test_an_arm_that_is_not_compared_is_counted_on_the_first_page():
    frame, settings = invented(completed({"mediator": "binary", "arms": "three"}), seed=0)
    result = dpmed.analyze(frame, **settings | {"active": ["High dose"]}, chains=2, warmup=30, draws=30)
    left_out = (frame[settings["treatment"]] == "Low dose").sum()
    assert f"{left_out} people in “Low dose”" in missing_sentences.randomised(result)
