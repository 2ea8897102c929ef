"""Seconds to a first curve and to the size, in a new process whose kernels are cached, and the window's stalls."""

import os
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

CASES = {
    "numeric": {"effect_on_mediator": 0.35, "effect_on_outcome": 0.2},
    "binary": {"effect_on_mediator": 0.5, "effect_on_outcome": 1.8, "control_risk": 0.3},
    "binary, adjusted": {
        "effect_on_mediator": 0.5,
        "effect_on_outcome": 1.65,
        "control_risk": 0.3,
        "mediator_baseline_correlation": 0.5,
    },
}
FEWEST_ON_A_CURVE = 3  # sizes


def in_a_script(name: str, threads: int | None) -> None:
    """The clock starts after the imports, and before the kernels are loaded."""
    from dpmed.planning.study import Study
    from dpmed.planning.table import points_of
    from dpmed.spec.planning import MAIN, Protocol

    began, cpu, curve = perf_counter(), process_time(), None
    study = Study(Protocol(**CASES[name], seed=1), threads)
    with closing(study.steps()) as steps:
        for _ in steps:
            if study.trials % 4:
                continue
            findings = study.plan().findings[MAIN]
            if not curve and len(points_of(findings)) >= FEWEST_ON_A_CURVE:
                curve = f"{perf_counter() - began:.1f} s (CPU {process_time() - cpu:.1f})"
            if findings.size and findings.size.status != "searching":
                break
        size = f"{perf_counter() - began:.1f} s (CPU {process_time() - cpu:.1f} in this process)"
    print(f"{name}: first curve {curve}; size {size}; {study.trials:,} trials; {findings.size}", flush=True)


def in_the_window(name: str) -> None:
    from benchmarks.window import Session

    with TemporaryDirectory() as folder:
        os.environ["DPMED_STATE"] = folder
        session = Session(Path(folder))
        from dpmed_gui.app import leave

        session.until(lambda: session.window.ready)
        print(name)
        with session.watching("Plan a trial"):
            session.window.start_page.plan_button.click()
        page = session.window.plan_page
        with session.watching("The terms"):
            kind = {"outcome_type": name.partition(",")[0]}  # which the window does not infer from the terms
            for term, value in (kind | CASES[name] | {"seed": 1}).items():
                page.planner.edit(term, value)
                session.pause()
        with session.watching("Simulate, to a first curve", settle=False):
            page.run_button.click()
            session.until(lambda: page.planner.view and len(page.planner.view.table.rows) >= FEWEST_ON_A_CURVE)
        with session.watching("From then to the size", settle=False):
            session.until(lambda: page.answer.text().startswith("A trial of"), every_ms=20)
        print(f"  {page.answer.text()}")
        with session.watching("Stop", settle=False):
            page.run_button.click()
            session.until(lambda: not page.planner.running)
        with session.watching("PDF"):
            session.save_by(page.pdf_button.click, "plan.pdf")
    leave(0)
