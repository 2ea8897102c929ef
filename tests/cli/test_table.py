import json

import numpy as np
import pandas as pd

from dpmed import cli
from tests.data.build.study import EXPECTED, RECIPE, save_study


def test_a_recipe_is_followed_shown_and_exported(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(save_study(tmp_path).parent)
    (tmp_path / "recipe.json").write_text(json.dumps(RECIPE))
    assert cli.run(["table", "adsl.csv", "--build", "recipe.json", "--export", "out.xlsx"]) == 0
    printed = capsys.readouterr().out
    for part in ("7 rows and 6 columns", "Left out (1): Does not meet: ITTFL", "m missing", "Placebo, Outcome = 1"):
        assert part in printed
    np.testing.assert_array_equal(pd.read_excel("out.xlsx", engine="openpyxl")[["m", "y"]], EXPECTED)
    assert cli.run(["table", "adsl.csv", "--build", "recipe.json", "--export", "advs.csv"]) == 2
    assert "never changed" in capsys.readouterr().err


def test_an_ambiguous_file_names_the_flag_that_settles_it(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("[bold]a;m\n\x1b[2Jx;1.234\ny;-99\n" + "x;987\n" * 50)
    assert cli.run(["table", str(path)]) == 2
    assert "--decimal" in capsys.readouterr().err
    assert cli.run(["table", str(path), "--decimal", ",", "--missing-codes", "-99", "--separator", "semicolon"]) == 0
    printed = capsys.readouterr().out
    assert "987 to 1234" in printed
    assert "[bold]a" in printed
    assert "\x1b" not in printed


def test_a_broken_recipe(tmp_path, capsys):
    (tmp_path / "recipe.json").write_text("{")
    assert cli.run(["table", str(save_study(tmp_path)), "--build", str(tmp_path / "recipe.json")]) == 2
    assert "recipe.json is not valid JSON" in capsys.readouterr().err
