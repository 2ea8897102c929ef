"""Remake the self-test's stored values after a model has changed: `python packaging/remake_selftest.py`.

Run it in the project's own environment. `--samples` remakes the sample data files instead, and needs LibreOffice and
the readstat program, since no Python library writes xls or sas7bdat files.
"""

import argparse
import json
import subprocess

import pandas as pd
import pyreadstat
import rdata

from dpmed.selftest.estimates import ANALYSES, EXPECTED, SEED, estimates, fit
from dpmed.selftest.files import sample_frame
from dpmed.selftest.stored import STORED

RUNS = 60


def remake_values(analyses: list[str]) -> None:
    """Each number's mean over the runs, and the standard deviation of a new run's distance from that mean."""
    stored = json.loads(EXPECTED.read_bytes())
    for analysis in analyses:
        print(analysis, flush=True)
        runs = pd.DataFrame([estimates(fit(analysis, SEED + run)) for run in range(1, RUNS + 1)])
        table = pd.DataFrame({"stored": runs.mean(), "error": runs.std() * (1 + 1 / RUNS) ** 0.5})
        stored[analysis] = table.round(7).to_dict("index")
    EXPECTED.write_text(json.dumps({name: stored[name] for name in ANALYSES if name in stored}, indent=1) + "\n")


def _dataset_json(frame: pd.DataFrame) -> str:
    columns = [
        {"itemOID": f"IT.{name}", "name": name, "label": name, "dataType": "double" if is_number else "string"}
        for name, is_number in (frame.dtypes == "float64").to_dict().items()
    ]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    about = {"datasetJSONVersion": "1.1.0", "name": "SAMPLE", "records": len(frame)}
    return json.dumps(about | {"columns": columns, "rows": rows}) + "\n"


def remake_samples() -> None:
    frame, sample = sample_frame(), (STORED / "sample").with_suffix
    for old in STORED.glob("sample.*"):
        old.unlink()
    frame.to_csv(sample(".csv"), index=False)
    frame.to_excel(sample(".xlsx"), index=False, engine="xlsxwriter")
    frame.to_parquet(sample(".parquet"), index=False)
    pyreadstat.write_xport(frame, sample(".xpt"), file_format_version=5)
    pyreadstat.write_sav(frame, sample(".sav"))
    pyreadstat.write_dta(frame, sample(".dta"))
    rdata.write_rds(sample(".rds"), frame.astype({"ARM": object, "SITE": object}))
    sample(".json").write_text(_dataset_json(frame))
    subprocess.run(["soffice", "--headless", "--convert-to", "xls", "--outdir", STORED, sample(".xlsx")], check=True)
    subprocess.run(["readstat", sample(".dta"), sample(".sas7bdat")], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", action="store_true")
    parser.add_argument("--only", nargs="+", choices=ANALYSES, default=list(ANALYSES), help="the analyses to remake")
    if (given := parser.parse_args()).samples:
        remake_samples()
    else:
        remake_values(given.only)
