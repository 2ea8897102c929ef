"""The user's words, ranges, size and colours in figures, by export, by report and by `plot`."""

import io
import zipfile

import matplotlib
import numpy as np
import pytest
from PIL import Image

import dpmed
from dpmed.errors import InputError
from dpmed.report import figures, tables
from dpmed.report.contents import build_document
from dpmed.report.figures.look import CUT, styled
from dpmed.report.figures.model import Band, Beyond, Intervals, Points, Text
from tests.report.readers import pdf_pages
from tests.report.test_figures import layers

ARMS = {"0": "Placebo", "1": "Drug"}


def said(canvas):
    return {text.get_text() for text in canvas.findobj(matplotlib.text.Text)}


def test_the_forest_and_the_diagram_have_the_tables_numbers(binary):
    written = {cell for row in tables.effects(binary).texts for cell in row}
    forest, words = figures.forest(binary), " ".join(each.text for each in layers(figures.diagram(binary.fit()), Text))
    assert forest.panels[0].x.label == "Risk difference (percentage points)"
    for (_, text), mark, effect in zip(
        forest.panels[0].right, layers(forest, Intervals), ("total", "nde", "nie"), strict=True
    ):
        assert text.split(" (")[0] in {cell.split(" (")[0] for cell in written}
        assert text in words
        assert mark.x == pytest.approx(100 * binary.effects().at[effect, "estimate"])


@pytest.mark.parametrize(
    ("case", "settings", "above"),
    [
        ("binary", {"better": "higher"}, "Drug"),
        ("binary", {"better": "lower", "scale": "risk_ratio"}, "Placebo"),
        ("timed", {"better": "later"}, "Placebo"),
        ("timed", {"better": "later", "summary": "rmst"}, "Drug"),
    ],
)
def test_a_forests_ends_name_the_arm_that_is_favoured(request, case, settings, above):
    result = request.getfixturevalue(case)
    assert not figures.forest(result).panels[0].x.sides
    (axes,) = result.plot("forest", arm_labels=ARMS, **settings).axes
    sides = {text.get_text().split()[1]: text.get_position()[0] for text in axes.texts if "→" in text.get_text()}
    assert list(sides) == [above]
    assert sides[above] > 0


def test_remembered_curves_take_new_words(timed):
    figures.event_curves(timed.fit())
    worded = timed.with_settings(arm_labels=ARMS, labels={"days": "Follow-up", "age": "Age at entry"})
    assert {"Placebo", "Drug", "Follow-up"} <= said(worded.plot("event_curves"))
    figures.confounding_curve(timed.fit())
    assert "As strong as Age at entry" in said(worded.plot("confounding_curve"))


def test_each_comparison_has_its_own_confounding_curve(several):
    figure = figures.confounding_curves(several)
    assert len(figure.panels) == len(several.whole_fits) == 4
    for panel, fit in enumerate(several.whole_fits):
        (band,) = layers(figure, Band, panel)
        row = fit.effects(confounding=band.x[15]).loc["nie"]
        assert figure.panels[panel].title.startswith(several.name_of(fit))
        assert (band.lower[15], band.upper[15]) == pytest.approx((100 * row.lower, 100 * row.upper))
        for tip in (each for each in layers(figure, Points, panel) if each.label == "Tipping point"):
            limits = fit.effects(confounding=tip.x[0]).loc["nie", ["lower", "upper"]]
            assert min(abs(limits)) < 0.003


def test_the_brief_reports_sensitivity_figure_follows_the_windows(numeric):
    result = numeric.with_settings(figures={"confounding_curve": {"title": "Hidden causes", "x_range": (-0.2, 0.5)}})
    assert build_document(result, style="brief").figures[-1].title == "Hidden causes"
    assert result.plot("confounding_curves").axes[0].get_xlim() == (-0.2, 0.5)


def test_an_interval_that_a_range_cuts_gets_an_arrowhead(binary):
    effects = 100 * binary.effects()[["estimate", "lower", "upper"]]
    end = effects.at["nie", "estimate"]
    figure = styled(figures.forest(binary.with_settings(figures={"forest": {"x_range": (-100, end)}})))
    cut = [at for at, name in enumerate(("total", "nde", "nie")) if effects.at[name, "upper"] > end]
    heads = layers(figure, Beyond)
    assert [(each.x[0], each.y[0], each.towards) for each in heads] == [(end, -at, "right") for at in cut]
    assert [each.label for each in figure.legend] == [CUT]


def test_a_band_that_a_range_cuts_gets_an_arrowhead(binary):
    assert CUT in said(binary.plot("confounding_curve", y_range=(0, 1)))
    assert CUT not in said(binary.plot("confounding_curve", y_range=(-100, 100)))
    assert CUT in said(binary.plot("confounding_curve", x_range=(0.1, 1)))
    assert CUT in said(binary.plot("densities", x_range=(-100, 0)))


def test_a_range_of_ratios_is_given_as_ratios(binary):
    (axes,) = binary.plot("forest", scale="risk_ratio", x_range=(0.5, 4)).axes
    assert 10 ** np.array(axes.get_xlim()) == pytest.approx([0.5, 4])
    assert all(float(each.get_text()) == pytest.approx(10 ** each.get_position()[0]) for each in axes.get_xticklabels())


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("forrest", {}, "The choices are forest, diagram"),
        ("event_curves", {}, "needs a time to an event"),
        ("forest", {"colours": {"direct": "blu"}}, "“blu” is not a colour"),
        ("forest", {"colours": {"nde": "red"}}, "The choices are total, direct"),
        ("forest", {"x_range": (2, 1)}, "from low to high"),
        ("forest", {"x_range": (0, 2), "scale": "risk_ratio"}, "must be above 0"),
        ("forest", {"y_range": (0, 2)}, "no vertical axis"),
        ("forest", {"width": "wide"}, "one_column or two_columns"),
        ("diagram", {"height": 30}, r"needs \d+ mm"),
        ("confounding_curves", {"active": "1"}, "every comparison"),
    ],
)
def test_a_wrong_choice_is_refused_with_the_reason(binary, name, settings, reason):
    with pytest.raises(InputError, match=reason):
        binary.plot(name, **settings)


def test_a_saved_look_applies_to_an_export_and_to_the_report(binary, tmp_path):
    look = {"title": "Paths $a$", "width": "one_column", "height": 120, "colours": {"indirect": "magenta"}}
    binary.with_settings(figures={"diagram": look}).save(tmp_path / "t.dpmed")
    result = dpmed.load(tmp_path / "t.dpmed")
    result.export(tmp_path / "one.pdf", figure="diagram")
    assert "Paths $a$" in pdf_pages(tmp_path / "one.pdf")[0]
    assert 25.4 * result.plot("diagram").get_size_inches() == pytest.approx([85, 120])
    assert [each.title for each in build_document(result, ["assumptions"]).figures] == ["Paths $a$"]
    result.export(tmp_path / "report.docx", sections=["assumptions"])
    with zipfile.ZipFile(tmp_path / "report.docx") as report:
        pixels = np.array(Image.open(io.BytesIO(report.read("word/media/image1.png"))).convert("RGB"))
    inked = np.flatnonzero((pixels < 255).any(axis=(0, 2)))
    assert 170 * np.ptp(inked) / pixels.shape[1] == pytest.approx(85, abs=2)
    assert (pixels == (255, 0, 255)).all(axis=2).any()


def test_a_plot_is_the_export_whatever_matplotlibs_settings(binary, tmp_path):
    look = {"x_label": "Points $x_1$", "grey": True}
    binary.export(tmp_path / "export.png", figure="forest", figures={"forest": look})
    with matplotlib.rc_context({"font.family": "serif", "font.size": 20, "text.usetex": True}):
        canvas = binary.plot("forest", **look)
        canvas.savefig(tmp_path / "plot.png", dpi=600)
    exported, plotted = (np.array(Image.open(tmp_path / f"{name}.png").convert("RGB")) for name in ("export", "plot"))
    np.testing.assert_array_equal(exported, plotted)
    assert not np.ptp(plotted, axis=2).any()
    assert canvas.axes[0].get_xlabel() == "Points $x_1$"
    assert canvas.canvas.manager is None
    assert canvas._repr_png_().startswith(b"\x89PNG")
