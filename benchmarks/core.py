"""Times of the sweep, the sensitivity analysis, the checks, projects and whole commands.

python -m benchmarks.core
"""

import os
import subprocess
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import dpmed
from benchmarks.scenarios import DAYS, simulate
from dpmed.analysis.plan import make_plan
from dpmed.data.table import Table
from dpmed.models.driver import chain_maker, random_stream

ROLES = {"treatment": "z", "mediator": "m", "outcome": "y", "seed": 1}
COVARIATES = ["x1", "x2", "x3", "x4"]


def seconds(work: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        began = perf_counter()
        work()
        times.append(perf_counter() - began)
    return median(times)


def show(what: str, work: Callable[[], object], repeats: int = 7) -> None:
    print(f"  {what}: {1000 * seconds(work, repeats):,.0f} ms", flush=True)


def sweep_microseconds(people: int, preset: str) -> float:
    plan = make_plan(Table(simulate("diary", people, 1)), dpmed.Spec.checked(ROLES | {"preset": preset}))
    chain = chain_maker("dp", plan.comparisons[0].trial, plan.spec)(random_stream(1))
    chain.warm_up(1000)
    return 1e6 * seconds(lambda: chain.sample(200)) / 200


def sweeps() -> None:
    print("One sweep of the Dirichlet-process model, in µs")
    for preset in ("default", "published"):
        times = {people: sweep_microseconds(people, preset) for people in (100, 1000, 100_000, 1_000_000)}
        each = ", ".join(f"{time:.0f} for {people:,}" for people, time in times.items())
        print(f"  {preset}: {each}; 100,000 take {times[100_000] / times[1000]:.1f} times as long as 1,000")


def sensitivity() -> None:
    print("4,000 draws on 351 cells")
    result = dpmed.analyze(simulate("diary", 200, 1), **ROLES, preset="published", bounds=(0, DAYS), draws=1000)
    new = (0.3 + step / 100 for step in count())
    show("a new χ", lambda: result.effects(chi=1 + next(new)))
    show("a new ρ", lambda: result.effects(chi=1.3, rho=next(new)))
    show("a new ε", lambda: result.effects(chi=1.3, epsilon=100 * next(new)))
    show("χ, ε and ρ as ranges", lambda: result.effects(chi=(1, 2), epsilon=(20, 90), rho=(0, next(new))))
    show("Assumption 5", result.assumption5)
    show("the grid", result.sensitivity, 3)
    show("tipping points", result.tipping_points, 3)


def analyses(people: int, covariates: bool, folder: Path) -> None:
    print(f"{people:,} people, {'regression with four covariates' if covariates else 'Dirichlet process'}")
    frame, repeats = simulate("skewed_adjusted" if covariates else "diary", people, 1), 5 if people <= 1000 else 1
    settings, results = ROLES | {"covariates": COVARIATES if covariates else []}, []
    show("analyze, until converged", lambda: results.append(dpmed.analyze(frame, **settings)), repeats)
    result = results.pop()
    show("save", lambda: result.save(folder / "trial.dpmed"), 3)
    show("load", lambda: dpmed.load(folder / "trial.dpmed"), 3)
    if people <= 100_000:
        show("all checks, with their refits", result.checks, 1)


def commands(folder: Path) -> None:
    print("Whole commands")
    simulate("linear_adjusted", 1000, 1).to_csv(folder / "trial.csv", index=False)
    analyze = ["analyze", str(folder / "trial.csv"), *(f"--{name}={value}" for name, value in ROLES.items())]
    caches = (str(folder / f"cache{number}") for number in count())

    def run(*arguments: str, **environment: str) -> None:
        command = [sys.executable, "-m", "dpmed", *arguments]
        subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)

    show("dpmed --help", lambda: run("--help"))
    for model, flags in {"Dirichlet process": [], "regression": ["--covariates", *COVARIATES]}.items():
        show(f"dpmed analyze, 1,000 people, {model}", lambda flags=flags: run(*analyze, *flags), 5)
        # Only Linux lets the cache folder be moved this way.
        show(
            "the same as the first run ever", lambda flags=flags: run(*analyze, *flags, XDG_CACHE_HOME=next(caches)), 1
        )


def main() -> None:
    sweeps()
    sensitivity()
    with TemporaryDirectory() as folder:
        for covariates, sizes in ((False, (100, 1000, 100_000, 1_000_000)), (True, (100, 1000, 10_000))):
            for people in sizes:
                analyses(people, covariates, Path(folder))
        commands(Path(folder))


if __name__ == "__main__":
    main()
