import json
import os
import shutil
import subprocess
import sys

import pytest

from dpmed import Spec
from dpmed.report.scripts import command_line, command_words

RECIPE = {"measures": [{"name": "m", "parameter": "it's 100%", "visits": ["Week 8"], "file": "a b\\c.csv"}]}
POWERSHELLS = [found for name in ("powershell", "pwsh") if (found := shutil.which(name))]


def test_powershell_is_left_no_inner_quotes_to_drop():
    assert command_line(Spec(mediator="it's"), "t.csv", "powershell") == "dpmed analyze 't.csv' --mediator 'it''s'"
    assert command_line(Spec(mediator='5" tall'), "t.csv", "powershell") == (
        'Start-Process dpmed -NoNewWindow -Wait -ArgumentList \'analyze t.csv --mediator "5\\" tall"\''
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"build": RECIPE, "mediator": 'a "$(b)" `c` é’', "outcome": "two words\\"},
        {
            "pool": {"Drug": ["1", "b c"]},
            "labels": {"m": "it’s $5; @(x)", "-y": "100%"},
            "authors": ["O'Neil, A.", "-"],
        },
        {"pool": {"Drug": ["a,b", "c"]}, "title": 'The "best" trial', "figures": {"forest": {"title": "a & b"}}},
    ],
    ids=["roles", "words", "json"],
)
@pytest.mark.parametrize("passing", ["Legacy", "Standard"])  # Legacy is how 5.1 passes arguments
@pytest.mark.parametrize("powershell", POWERSHELLS)
def test_powershell_hands_over_every_word(tmp_path, powershell, passing, settings):
    spec = Spec.checked(settings)
    (tmp_path / "analyze").write_text("import json, sys; open('words', 'w').write(json.dumps(sys.argv))")
    line = command_line(spec, "my trial.csv", "powershell").replace("dpmed", f"& '{sys.executable}'", 1)
    line = line.replace("Start-Process & ", "Start-Process ")
    (tmp_path / "run.ps1").write_text(f"$PSNativeCommandArgumentPassing = '{passing}'\n{line}", "utf-8-sig")
    quiet = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    command = [powershell, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "run.ps1"]
    subprocess.run(command, cwd=tmp_path, env=quiet, check=True)
    assert json.loads((tmp_path / "words").read_text()) == command_words(spec, "my trial.csv")[1:]
