"""The tutorial, followed step by step."""

import re
from pathlib import Path

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel, QTabBar

from dpmed.report.sentences import answer
from tests.report.readers import text_of

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text(encoding="utf-8")
SECTIONS = {
    title: " ".join(text.split()) for title, text in re.findall(r"(?ms)^## (?:\d\. )?(.+?)$(.*?)(?=^## |\Z)", GUIDE)
}
ERRORS = 4  # Monte Carlo errors allowed, beyond the guide's rounding


def _bold(section):
    return set(re.findall(r"\*\*(.+?)\*\*", SECTIONS[section]))


def _quoted(section, sentence):
    """The numbers that stand at each # of the sentence."""
    found = re.search(r"(\d+(?:\.\d+)?)".join(map(re.escape, sentence.split("#"))), SECTIONS[section])
    return [float(number) for number in found.groups()]


def _controls(window):
    """Those that can be seen, by their text."""
    seen = [each for kind in (QLabel, QAbstractButton) for each in window.findChildren(kind) if each.isVisible()]
    bars = [bar for bar in window.findChildren(QTabBar) if bar.isVisible()]
    tabs = {bar.tabText(tab): bar for bar in bars for tab in range(bar.count()) if bar.isTabVisible(tab)}
    return tabs | {each.text().strip(" …"): each for each in seen}


@pytest.mark.slow
def test_the_tutorial_is_true(window, user, answers, settle, tmp_path):
    def visit(step, also_seen=()):
        panel = user.go(window, step)
        settle()
        assert _bold(step) <= {*_controls(window), *also_seen}
        return panel

    def assert_effect(name, quoted):
        row = window.workspace.result.effects().loc[name]
        assert row["mean"] == pytest.approx(quoted / 100, abs=0.005 + ERRORS * row["mcse"])

    start_page = _controls(window)
    user.click(start_page["Try the simulated example"])
    settle()
    visit("Data", start_page)
    assert f"trial of {len(window.workspace.table.frame)} people" in GUIDE
    visit("Model")

    run = user.go(window, "Run")
    user.click(_controls(window)["Sampling settings"])
    visit("Run")
    user.write(run.fields["seed"].editor.boxes[0], "1")
    user.click(run.run_button)
    settle()

    assert window.step == "Effects"
    visit("Effects")
    effects = _quoted("Effects", "by # percentage points, of which # are indirect and # direct")
    for name, quoted in zip(("total", "nie", "nde"), effects, strict=True):
        assert_effect(name, quoted)

    sensitivity = visit("Sensitivity")
    chi, nie = _quoted("Sensitivity", "At χ = # the indirect effect falls to #")
    user.write(sensitivity.sliders["chi"].slider.boxes[0], str(chi))
    settle()
    assert_effect("nie", nie)
    tipping = float(re.search(r"χ rises to (\d+\.\d+)", sensitivity.tipping.label.text())[1])
    assert [tipping] == pytest.approx(_quoted("Sensitivity", "at about χ = #"), abs=0.1)
    user.click(_controls(window)["Reset"])

    said = visit("Assumption 5").sentence.label.text()
    gains = [float(share) for share in re.findall(r"(\d+)% (?:of people )?gain", said)]
    assert gains == pytest.approx(
        _quoted("Assumption 5", "#% gain the event through the mediator with it, and #%"), abs=1
    )

    assert [verdict.status for verdict in visit("Checks").verdicts.values()] == ["pass"] * len(_bold("Checks"))

    visit("Report")
    answers.queue.append(report := tmp_path / "report.docx")
    user.click(_controls(window)["Word"])
    settle()
    said = answer(window.workspace.fit)
    assert window.panel("Effects").answer.label.text().startswith(said)
    assert said in text_of(report)
    assert _bold("Keeping your work") <= set(window.menus.actions)
