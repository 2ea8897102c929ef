"""An ordered factor brings its order from each format, and keeps it in a project."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from dpmed import InputError, Spec
from dpmed.data.load import load_table
from dpmed.project.contents import Analysis, Project
from dpmed.project.reading import open_project
from dpmed.project.writing import save_project
from tests.data.test_stops import PEOPLE, TRIAL, analysed

GRADES = ["Well", "Mild", "Bad", "Awful"]
CODES = np.random.default_rng(4).choice([0, 1, 3], PEOPLE)
FACTOR = TRIAL.assign(y=pd.Categorical.from_codes(CODES, GRADES, ordered=True))


def as_spss(folder, measure="ordinal", codes=CODES):
    labels = {10 * place: grade for place, grade in enumerate(GRADES)} | {99: "Unknown"}
    about = {"variable_value_labels": {"y": labels}, "variable_measure": {"y": measure}}
    pyreadstat.write_sav(TRIAL.assign(y=np.where(codes < 0, 99, 10 * codes)), path := folder / "trial.sav", **about)
    return path


def as_parquet(folder):
    FACTOR.to_parquet(path := folder / "trial.parquet")
    return path


def as_r(folder, name):
    """rdata writes no ordered factor, so the class of a plain one is mended."""
    write, contents = (rdata.write_rds, FACTOR) if name.endswith("rds") else (rdata.write_rda, {"trial": FACTOR})
    write(path := folder / name, contents, compression=None)
    factor, ordered = b"\0\4\0\x09\0\0\0\6factor", b"\0\4\0\x09\0\0\0\7ordered"
    path.write_bytes(path.read_bytes().replace(b"\0\0\0\1" + factor, b"\0\0\0\2" + ordered + factor))
    return path


def scores(data, **settings):
    trial = analysed(data, **settings)
    assert trial.family.name == "ordinal"
    return dict(zip(trial.outcome.levels, trial.family.scores, strict=True)), trial.family.values(trial)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda folder: FACTOR, {"Well": 0, "Mild": 1, "Bad": 2, "Awful": 3}),
        (as_parquet, {"Well": 0, "Mild": 1, "Bad": 2, "Awful": 3}),
        (lambda folder: as_r(folder, "t.rds"), {"Well": 0, "Mild": 1, "Bad": 2, "Awful": 3}),
        (lambda folder: as_r(folder, "t.RData"), {"Well": 0, "Mild": 1, "Bad": 2, "Awful": 3}),
        (as_spss, {"Well": 0, "Mild": 10, "Awful": 30}),
    ],
)
def test_grades_keep_their_order_and_scores(make, expected, tmp_path):
    table = load_table(make(tmp_path), Spec())
    save_project(Project((Analysis("A", Spec(), table),)), tmp_path / "saved.dpmed")
    for each in (table, open_project(tmp_path / "saved.dpmed").analyses[0].table):
        grades, values = scores(each)
        assert list(grades.items()) == list(expected.items())
        np.testing.assert_array_equal(values, CODES * expected["Mild"])


def test_labelled_numbers_that_spss_calls_nominal_have_no_order(tmp_path):
    assert load_table(as_spss(tmp_path, "nominal"), Spec()).ordinal == ()


def test_an_unknown_grade_is_never_scored(tmp_path):
    with pytest.raises(InputError, match="Unknown") as refusal:
        scores(path := as_spss(tmp_path, codes=np.append(-1, CODES[1:])))
    assert list(scores(path, **refusal.value.offers[0].settings)[0]) == ["Well", "Mild", "Awful"]
    for code, settings in (("Unknown", {}), ("UNK", {"missing_codes": ["UNK"]})):
        grades = FACTOR.y.cat.set_categories(["Well", code, *GRADES[1:]])
        frame = FACTOR.assign(y=grades.mask(np.arange(PEOPLE) < len(settings), code))
        assert scores(frame, **settings)[0] == {"Well": 0, "Mild": 1, "Bad": 2, "Awful": 3}
