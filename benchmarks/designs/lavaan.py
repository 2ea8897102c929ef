"""Several mediators beside lavaan, in the same run. Rebuilds two tables in docs/performance.md.

    python -m benchmarks.designs.lavaan RSCRIPT [SCRIPT]

SCRIPT stands in for benchmarks/peers/lavaan_baseline.R. Nothing else should be running.
"""

import sys
from statistics import median

import numpy as np
import pandas as pd

import dpmed
from benchmarks import peers
from benchmarks.designs.speed import PEOPLE, REPEATS, seconds_to_converge
from benchmarks.pages import markdown, write_tables

ROLES = {"treatment": "z", "outcome": "y", "covariates": ["x1", "x2"]}
SIZES, TRIALS = (300, PEOPLE), 4
THEIR_NAMES = {"parallel": "via_", "ordered": "first_"}


def linear_trial(people: int, mediators: int, seed: int) -> pd.DataFrame:
    """Each mediator acts on the next. In every other trial the second is inert."""
    rng, z = np.random.default_rng([people, seed]), np.arange(people) % 2
    x1, x2, y, *errors = rng.standard_normal((3 + mediators, people))
    trial, before = pd.DataFrame({"z": z, "x1": x1, "x2": 1 * (x2 > 0.25), "y": y + 0.2 * z + 0.4 * x1}), 0
    for number, error in enumerate(errors, 1):
        trial[f"m{number}"] = before = 0.4 * z + 0.4 * before + 0.3 * x1 + error
        trial["y"] += 0.6 / mediators * (number != 2 or seed % 2) * before
    return trial


def _settings(mediators: int, paths: str) -> dict:
    return ROLES | {"mediator": [f"m{number + 1}" for number in range(mediators)], "paths": paths}


def _beside(trial: pd.DataFrame, theirs: dict[str, float]) -> list[dict[str, float]]:
    rows = []
    for paths, prefix in THEIR_NAMES.items():
        result = dpmed.analyze(trial, seed=1, **_settings(2, paths))
        ours = pd.concat([result.effects(), result.paths()])
        for row, name in {"nie": "nie", "m1": f"{prefix}1", "m2": f"{prefix}2"}.items():
            width, own = theirs[f"{name}_upper"] - theirs[f"{name}_lower"], ours.loc[row]
            rows.append({"apart": abs(own.estimate - theirs[name]) / own.sd, "width": (own.upper - own.lower) / width})
    return rows


def main(rscript: str, script: str = "lavaan_baseline.R") -> None:
    agreement, their_seconds = [], []
    for people in SIZES:
        trials = [linear_trial(people, 2, seed) for seed in range(TRIALS)]
        answers = [peers.answer_of(rscript, script, trial, "z", "m1,m2", "y", "x1", "x2") for trial in trials]
        found = pd.DataFrame(row for pair in zip(trials, answers, strict=True) for row in _beside(*pair))
        numbers = found.apart.mean(), found.apart.max(), found.width.mean(), found.width.max()
        agreement.append([f"{people:,}", *(f"{each:.2f}" for each in numbers)])
        their_seconds = [each["seconds"] for each in answers]
    speed, theirs = [], median(their_seconds)
    for paths in THEIR_NAMES:
        two, ten = (
            median(
                seconds_to_converge(linear_trial(PEOPLE, count, seed), _settings(count, paths), seed)
                for seed in range(REPEATS)
            )
            for count in (2, 10)
        )
        speed.append(
            [f"`{paths}`", f"{theirs:.1f}", f"{two:.3f}", f"{theirs / two:.0f}", f"{ten:.2f}", f"{ten / two:.1f}"]
        )
    columns = ["People", "Estimates apart, in SDs: mean", "most", "Times as wide: mean", "most"]
    tables = {
        "lavaan agreement": pd.DataFrame(agreement, columns=columns),
        "lavaan": pd.DataFrame(
            speed, columns=["Paths", "lavaan, s", "Two, s", "Times as fast", "Ten, s", "Times as long"]
        ),
    }
    print(*map(markdown, tables.values()), sep="\n\n")
    write_tables("performance.md", tables)


if __name__ == "__main__":
    main(*sys.argv[1:])
