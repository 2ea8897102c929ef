"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import dpmed
from dpmed import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_examples_of_the_command_line_and_the_api_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "interfaces.md"
    for command in blocks(page, "sh")[0].splitlines():
        assert cli.run(shlex.split(command)[1:]) == 0, command
    for script in [*blocks(page, "python"), *blocks(ROOT / "README.md", "python")]:
        exec(script, {})


def test_every_setting_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES).replace("--", "").replace("-", "_")
    assert [name for name in dpmed.Spec.model_fields if f"`{name}" not in manual and name != "version"] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
