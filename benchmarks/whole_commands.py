"""A whole `dpmed analyze` of 1,000 people: the first ever, with an empty cache, and those after it.

python -m benchmarks.whole_commands

It rebuilds a table of docs/performance.md, and needs Linux and nothing else running.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.designs import DESIGNS, simulate
from benchmarks.features import trials
from benchmarks.features.command import cost_of, flags
from benchmarks.pages import markdown, write_tables

PEOPLE, REPEATS = 1000, 7
PLAIN = {"Binary, by the article's model": 0, "Binary, with five covariates": 5}
OTHERS = {"Time to an event": "proportional", "Count": "attacks", "Grades": "grades", "Clusters": "spillover"}


def _job(title: str, folder: Path) -> dict[str, Any]:
    if title in PLAIN:
        return trials.write_trial(trials.Size(PEOPLE, 40, PLAIN[title]), folder)
    simulate(OTHERS[title], 0, PEOPLE).to_csv(path := folder / "trial.csv", index=False)
    settings = {name.replace("_", "-"): value for name, value in DESIGNS[OTHERS[title]].settings.items()}
    return {"file": path, "spec": settings}


def timed(title: str) -> list[str]:
    with TemporaryDirectory() as folder:
        job = _job(title, Path(folder))
        words = ["analyze", job["file"], *flags(job["spec"])]
        first, *later = (cost_of(words, XDG_CACHE_HOME=folder)["seconds"] for _ in range(1 + REPEATS))
    return [title, f"{first:.0f}", f"{median(later):.2f}"]


if __name__ == "__main__":
    table = pd.DataFrame(map(timed, PLAIN | OTHERS), columns=["Outcome", "The first ever, s", "Afterwards, s"])
    print(markdown(table))
    write_tables("performance.md", {"commands": table})
