"""What is printed of data that were imputed beforehand."""

import pandas as pd
import pytest

from tests.analysis.test_imputed import KINDS, imputed, mlong, pooled
from tests.report.readers import squeezed, text_of
from tests.report.test_bundle import needs_r, run_r, unpacked


@pytest.mark.slow
def test_the_report_says_how_the_sets_were_pooled_and_which_it_describes(tmp_path):
    result = pooled(imputed(gaps=["m"]), covariates="age", subgroup="sex")
    result.export(tmp_path / "report.docx")
    text, fraction = text_of(tmp_path / "report.docx"), result.missing_information().at["nie", "fraction"]
    for said in ("Each of the 5 sets was fitted alone", f"{fraction:.0%} for the indirect", "describes set 1 of the 5"):
        assert squeezed(said) in squeezed(text)


@pytest.mark.slow
@needs_r
@pytest.mark.parametrize("kind", ["numeric", "grades", "time"])
def test_r_reaches_the_pooled_effects(kind, tmp_path):
    frame = imputed(sets=3)
    unpacked(pooled(mlong(frame), **KINDS[kind]), tmp_path)
    assert pd.read_csv(tmp_path / "data/coded_1.csv")["set"].value_counts().tolist() == [200] * 3
    assert len(pd.read_csv(tmp_path / "data/exclusions.csv")) == frame["m"].isna().sum()
    assert run_r(tmp_path)[0] == 0
