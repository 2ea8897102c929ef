import hashlib
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.trials import analyze, from_counts, scored_trial, trial_c, trial_t

pytestmark = pytest.mark.slow

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def unpacked(result, folder, **settings):
    result.export(folder / "bundle.zip", **settings)
    with zipfile.ZipFile(folder / "bundle.zip") as archive:
        archive.extractall(folder)
        return archive.namelist()


def run_r(folder):
    run = subprocess.run(["Rscript", "check.R"], cwd=folder, capture_output=True, text=True)
    rows = [line.split() for line in run.stdout.splitlines()[1:-1]]
    return run.returncode, {row[1]: float(row[3]) for row in rows}


def test_the_bundle_is_whole_and_says_what_it_holds(binary, tmp_path):
    names = unpacked(binary, tmp_path, chi=1.3)
    sums = dict(line.split("  ")[::-1] for line in (tmp_path / "SHA256SUMS").read_text().splitlines())
    assert sums == {name: hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() for name in names[:-1]}
    assert "HOLDS PARTICIPANT DATA" in (tmp_path / "README.txt").read_text("utf-8")
    expected = binary.effects(chi=1.3).loc["nie"]
    assert pd.read_csv(tmp_path / "results/draws_1.csv")["nie"].mean() == pytest.approx(expected["mean"], rel=1e-12)
    assert pd.read_csv(tmp_path / "results/effects.csv", index_col="effect").loc["nie", "mcse"] == pytest.approx(
        expected["mcse"]
    )
    headline = pd.read_csv(tmp_path / "results/no_confounding.csv", index_col="effect")
    assert headline.loc["nie", "mean"] == pytest.approx(binary.effects().loc["nie", "mean"])


def test_everyone_left_out_is_listed(tmp_path):
    frame = scored_trial(arms=3).astype({"m": float})
    frame.loc[[0, 1], "m"] = np.nan
    unpacked(analyze(frame, control=0, active=1, missing="complete_cases", draws=20), tmp_path)
    left_out, analysed = (pd.read_csv(tmp_path / f"data/{name}.csv")["row"] for name in ("exclusions", "coded_1"))
    assert sorted([*left_out, *analysed]) == list(range(1, 241))
    assert "Unfit to report" in (tmp_path / "README.txt").read_text("utf-8")


def test_withheld_effects_are_blank(apart, tmp_path):
    unpacked(apart, tmp_path)
    draws = pd.read_csv(tmp_path / "results/draws_1.csv").dropna(axis=1, how="all")
    assert list(draws) == ["chain", "draw", "total", "r00", "r11"]
    assert list(pd.read_csv(tmp_path / "results/no_confounding.csv")["effect"]) == ["total"]
    for name in ("effects", "means", "sensitivity", "assumption5"):
        table = pd.read_csv(tmp_path / f"results/{name}.csv")
        assert set(table.dropna(subset="estimate")["effect"]) <= {"total", "r00", "r11"}


def with_blanks():
    return pd.concat([trial_t(), from_counts([(1, np.nan, 20, 0)])])


@needs_r
@pytest.mark.parametrize(
    ("frame", "settings", "nie", "tolerance"),
    [(trial_t, {}, 0.12, 1e-3), (with_blanks, {}, 0.103, 0.01), (trial_c, {"covariates": ["c"]}, 0.0, 1e-3)],
)
def test_r_reaches_the_known_effects(tmp_path, frame, settings, nie, tolerance):
    unpacked(analyze(frame(), **settings), tmp_path)
    status, found = run_r(tmp_path)
    assert status == 0
    assert found["nie"] == pytest.approx(nie, abs=tolerance)


@needs_r
def test_r_agrees_on_missing_values_and_notices_a_planted_error(numeric, tmp_path):
    unpacked(numeric, tmp_path)
    assert run_r(tmp_path)[0] == 0
    coded = pd.read_csv(path := tmp_path / "data/coded_1.csv")
    coded.assign(mediator=coded["mediator"].to_numpy()[::-1]).to_csv(path, index=False)
    assert run_r(tmp_path)[0] == 1


def test_the_bundle_has_the_chosen_grid_and_labels_convergence_with_its_own_settings(binary, tmp_path):
    unpacked(binary, tmp_path, chi=1.3, scale="odds_ratio", grid={"chi": np.array([1.1, 1.2]), "rho": 0.4})
    grid, convergence = (pd.read_csv(tmp_path / f"results/{name}.csv") for name in ("sensitivity", "convergence"))
    assert (set(grid["chi"]), set(grid["rho"])) == ({1.1, 1.2}, {0.4})
    assert (set(convergence["chi"]), set(convergence["scale"])) == ({1}, {"difference"})
