"""Rebuilds the tables, the figure and the data files of docs/validation.md.

    python -m benchmarks.validation [--trials FOLDER] [--rscript RSCRIPT] [--only [DESIGN ...]]

The peers' answers are read from benchmarks/peers/answers, unless --rscript is given.
"""

import os
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.pages import KEPT, ROOT, write_data, write_tables
from benchmarks.validation import figure, tables
from benchmarks.validation.agreement import jags_table, public_table
from benchmarks.validation.cases import CASES, Case
from benchmarks.validation.peer_answers import ANSWERS, renew_answers
from benchmarks.validation.scores import beside_peers, judged, scores

FITS = KEPT / "validation"


def file_of(case: Case) -> Path:
    return FITS / f"{case.design} {case.n} {case.method}.csv"


def keep_fits(case: Case) -> None:
    with threadpool_limits(1):
        case.fitted().to_csv(file_of(case), index=False)


def write_page(trials: Path | None) -> None:
    fits = judged(pd.concat((pd.read_csv(file_of(each)).assign(**each._asdict()) for each in CASES), ignore_index=True))
    scored, beside = scores(fits), beside_peers(fits, pd.read_csv(ANSWERS / "simulated.csv"))
    write_data({"validation": scored, "peers": beside})
    figure.draw(beside, ROOT / "docs" / "images" / "validation.png")
    found = {
        "summary": tables.summary(scored, beside),
        "effects": tables.by_effect(scored),
        "lowest": tables.lowest(scored),
        "ratios": tables.wins_and_losses(beside),
        "overlap": tables.overlap(fits),
        "null": tables.false_findings(scored),
        "total": tables.precision_of_total(scored),
        "jags": jags_table(pd.read_csv(ANSWERS / "jags.csv")),
    }
    if trials:
        found["public"] = public_table(pd.read_csv(ANSWERS / "public.csv"), trials)
    write_tables("validation.md", found)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--trials", type=Path, help="the folder of the public trials; without it their table stays")
    parser.add_argument("--rscript", help="one with mediation, dbarts, survival and lavaan; that on the PATH runs JAGS")
    parser.add_argument("--only", nargs="*", help="fit only these designs, and any that have no fits kept")
    options = parser.parse_args()
    FITS.mkdir(parents=True, exist_ok=True)
    wanted = [
        each for each in CASES if options.only is None or each.design in options.only or not file_of(each).exists()
    ]
    with ProcessPoolExecutor(options.workers) as pool:
        list(pool.map(keep_fits, wanted))
        if options.rscript:
            renew_answers(pool, options.rscript, options.trials)
    write_page(options.trials)


if __name__ == "__main__":
    main()
