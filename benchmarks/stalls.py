"""The longest stall of the window, in ms, in each thing that a user does, for several designs.

xvfb-run python -m benchmarks.stalls [DESIGN ...]

Each design gets a new process, so every first time is counted. In brackets is the most CPU time that the UI thread
itself used between two beats. Where that is far below the stall, it was waiting for the GIL or for a free core.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.window import Session

AIM_MS = 50
EXAMPLES = ("weight", "heart_failure")
DESIGNS = (*EXAMPLES, "spillover", "parallel", "several_times", "grades")  # the others are in benchmarks.designs
PLANNED = {"effect_on_mediator": 0.5, "effect_on_outcome": 0.3, "sizes": (40, 80), "replicates": 20, "seed": 1}


class Tour:
    def __init__(self, session: Session) -> None:
        self.session, self.window, self.workspace = session, session.window, session.workspace
        self.stalls: dict[str, tuple[float, float]] = {}

    @contextmanager
    def doing(self, action: str) -> Iterator[None]:
        with self.session.measuring() as cost:
            yield
            self.session.settle()
        found = cost.stall_ms or 0.0, self.session.busiest_ms
        self.stalls[action] = max(found, self.stalls.get(action, found))

    def analyse(self, design: str) -> None:
        session, window = self.session, self.window
        with self.doing("start-up, behind the window"):
            session.until(lambda: window.ready)
        with self.doing("open the data"):
            if design in EXAMPLES:
                window.files.open_example(design)
            else:
                session.open(session.folder / "trial.csv")
        with self.doing("choose the roles"):
            self.workspace.edit(**json.loads((session.folder / "settings.json").read_text()))
        with self.doing("run, and open the result"):
            session.run()

    def look(self) -> None:
        from dpmed_gui.shell.steps import offered_steps

        for step in offered_steps(self.workspace):
            with self.doing(f"show {step}"):
                self.window.show_step(step)
            if tabs := getattr(self.window.panel(step), "tabs", None):
                for tab in reversed(range(tabs.bar.count())):
                    if tabs.bar.isTabVisible(tab):
                        with self.doing(f"each tab of {step}"):
                            tabs.bar.setCurrentIndex(tab)

    def adjust(self) -> None:
        session, window, workspace = self.session, self.window, self.workspace
        effects, sensitivity = window.panel("Effects"), window.panel("Sensitivity")
        with self.doing("show Effects"):
            window.show_step("Effects")
        if workspace.spec.time:
            with self.doing("drag the horizon"):
                session.sweep(*session.horizon_handle())
        with self.doing("scroll through Effects"):
            bar = effects.area.verticalScrollBar()
            session.sweep(lambda share: bar.setValue(round((2 * share - 0.6) * bar.maximum())), bar.setSliderDown)
            bar.setValue(0)
        with self.doing("edit the words"):
            effects.words_button.click()
            session.settle()
            workspace.edit(labels={workspace.spec.mediator[0]: "The mediator"})
        with self.doing("show Sensitivity"):
            window.show_step("Sensitivity")
        with self.doing("drag the hidden confounding"):
            session.sweep(*session.slider_handle(sensitivity.sliders["confounding"]))

    def hand_over(self) -> None:
        session, window = self.session, self.window
        with self.doing("write the Word report"):
            session.save_by(window.panel("Effects").report_button.click, "brief.docx")
        with self.doing("show Report"):
            window.show_step("Report")
        with self.doing("preview the full report"):
            window.panel("Report").styles["full"].click()
            session.until(window.panel("Report").bar.isVisible)
        for kind in ("docx", "pdf", "xlsx"):
            with self.doing(f"export {kind}"):
                session.save_by(window.panel("Report").buttons[kind].click, f"report.{kind}")
        with self.doing("save the project"):
            session.save_by(window.menus.actions["Save as"].trigger, "trial.dpmed")
        with self.doing("open the project"):
            session.open(session.folder / "trial.dpmed")

    def read_manual(self) -> None:
        from dpmed_gui.manual.pages import read_manual

        with self.doing("open the manual"):
            self.window.show_manual()
        manual = self.window.manual.window
        for page in read_manual().values():
            with self.doing("each page of the manual"):
                manual.browser.go(page.sections[-1].address)
                self.session.wait(0.2)
        with self.doing("search the manual"):
            manual.query.setText("mediator")
            self.session.until(manual.results.count)
            manual.query.returnPressed.emit()
        manual.close()

    def plan(self) -> None:
        with self.doing("open the planner"):
            self.window.plan_trial()
            self.session.until(lambda: self.window.planner)
        planner = self.window.planner
        with self.doing("plan a trial"):
            planner.set_protocol(planner.protocol.replace(**PLANNED))
            self.session.settle()
            self.window.run()


def toured(design: str, folder: Path) -> dict[str, tuple[float, float]]:
    tour = Tour(Session(folder))
    tour.analyse(design)
    tour.look()
    tour.adjust()
    tour.hand_over()
    if design == DESIGNS[0]:
        tour.read_manual()
        tour.plan()
        with tour.doing("change the theme"):
            tour.window.menus.actions["Dark theme"].trigger()
    return tour.stalls


def in_new_process(design: str) -> dict[str, list[float]]:
    """The trial is analysed here first, so that its kernels are compiled."""
    import dpmed
    from benchmarks import designs
    from benchmarks.designs.parts import ROLES
    from dpmed.example import EXAMPLES, example_table

    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if design in EXAMPLES:
            data, settings = example_table(design), EXAMPLES[design].spec.model_dump(exclude_defaults=True)
        else:
            data, settings = designs.simulate(design, 0, 1000), ROLES | designs.DESIGNS[design].settings
            data.to_csv(folder / "trial.csv", index=False)
        dpmed.analyze(data, **(settings := settings | {"seed": 1}))
        (folder / "settings.json").write_text(json.dumps(settings))
        command = [sys.executable, "-m", "benchmarks.stalls", "--session", design, temporary]
        environment = os.environ | {"DPMED_STATE": str(folder / "state")}
        return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main(names: list[str]) -> None:
    import pandas as pd

    from benchmarks.pages import write_data, write_tables
    from dpmed.analysis.compile import compile_kernels

    compile_kernels()
    rows = ((design, action, *own) for design in names for action, own in in_new_process(design).items())
    stalls = pd.DataFrame(rows, columns=["design", "action", "stall_ms", "ui_cpu_ms"])
    print(stalls.round().to_string(index=False))
    if names == list(DESIGNS):
        over = stalls[stalls.stall_ms > AIM_MS].round().astype({"stall_ms": int, "ui_cpu_ms": int})
        write_data({"stalls": stalls})
        write_tables(
            "performance.md", {"stalls": over.set_axis(["Design", "Action", "Stall, ms", "Its CPU, ms"], axis=1)}
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--session"]:
        print(json.dumps(toured(sys.argv[2], Path(sys.argv[3]))))
        from dpmed_gui.app import leave

        leave(0)
    main(sys.argv[1:] or list(DESIGNS))
