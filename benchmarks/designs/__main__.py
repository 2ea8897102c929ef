"""Rebuilds the tables of docs/designs.md: times, counts, grades, clusters, weights and several mediators.

    python -m benchmarks.designs [--part one|several] [--only DESIGN ...] [--rscript RSCRIPT]

The peers' answers are read from benchmarks/peers/answers, unless --rscript is given.
"""

import os
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import peers
from benchmarks.designs import DESIGNS, FURTHER_ENDPOINTS, GIVEN_ENDPOINTS, MEDIATOR_GROUPS, ONE_MEDIATOR
from benchmarks.designs.study import fit_design, peer_estimates, unclustered_widths
from benchmarks.designs.tables import design_tables, mediator_tables
from benchmarks.pages import KEPT, write_tables

ANSWERS, FITS = Path(peers.__file__).with_name("answers") / "endpoints.csv", KEPT / "designs"
PARTS = {"one": ONE_MEDIATOR, "several": list(MEDIATOR_GROUPS.values())}


def keep_fits(name: str) -> None:
    fit_design(name).to_csv(FITS / f"{name}.csv", index=False)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--rscript", help="an Rscript with survival and MASS")
    parser.add_argument("--only", nargs="*", choices=DESIGNS, help="reuse the others' last fits")
    parser.add_argument("--part", choices=PARTS, help="only the designs with one mediator, or the rest")
    options = parser.parse_args()
    parts = [options.part] if options.part else list(PARTS)
    names = [name for part in parts for group in PARTS[part] for name in group]
    FITS.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.workers) as pool:
        list(pool.map(keep_fits, names if options.only is None else options.only))
        if options.rscript:
            answers = pool.map(partial(peer_estimates, options.rscript), GIVEN_ENDPOINTS | FURTHER_ENDPOINTS)
            pd.concat(answers).to_csv(ANSWERS, index=False, float_format="%.4g")
    ours = pd.concat((pd.read_csv(FITS / f"{name}.csv") for name in names), ignore_index=True)
    if "one" in parts:
        write_tables("designs.md", design_tables(ours, pd.read_csv(ANSWERS), unclustered_widths()))
    if "several" in parts:
        write_tables("designs.md", mediator_tables(ours, pd.read_csv(ANSWERS)))


if __name__ == "__main__":
    main()
