"""Each feature through the real window, in this one process.

python -m benchmarks.features.window JOB.json

The job holds `file` (a CSV), `spec` (arguments of `dpmed.analyze`), `reads` (paths by label), `adam` (null, or `files`
with the subject-level one first and a `recipe`), `features` and a scratch `folder`. A line of JSON is printed for each
feature that applies. It needs Linux and a display (try xvfb-run).

Start-up's seconds run until the window is shown; its stall and memory, until the kernels are loaded behind it. Showing
Checks starts every check, so a later one may find part of its work done. Exports come after the report's preview, which
can be timed as "report preview".
"""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.window import Session

CHECKS = {
    "convergence": "convergence",
    "overlap": "overlap",
    "fit": "fit",
    "priors": "prior",
    "other models": "other_models",
}
ARTICLE_TAB = "Article’s curve"  # not imported, since the window's start-up is timed
Action = Callable[[], object]


class Features:
    def __init__(self, session: Session, job: dict[str, Any]) -> None:
        self.session, self.window, self.workspace, self.job = session, session.window, session.workspace, job

    def prepare(self, feature: str) -> Action | None:
        """Bring the window to where a user would begin the feature, and give what is then done, if it applies."""
        kind, _, which = feature.partition(" ")
        if kind == "read":
            return partial(self.read, Path(self.job["reads"][which]))
        if feature == "build from ADaM":
            return self.build if self.job["adam"] else None
        if feature == "analyze":
            return self.analyze
        if self.workspace.result is None:
            self.analyze()
        if kind == "check:":
            return partial(self.check, CHECKS[which])
        if kind == "export":
            return partial(self.session.save_by, self._export_button(which).click, f"report.{which}")
        if feature == "new sensitivity values":
            self.show("Sensitivity", ARTICLE_TAB)
        if feature == "open":
            self.save()
        return {
            "new sensitivity values": self.move_rho,
            "sensitivity grid and tipping points": self.grid,
            "Assumption 5": partial(self.show, "Assumption 5")
            if not self.workspace.result.plan.family.assumption5_obstacle
            else None,
            "report preview": self.preview,
            "save": self.save,
            "open": self.open,
        }[feature]

    def show(self, step: str, tab: str = "") -> None:
        if tab:
            self.window.panel(step).tabs.choose(tab)
        self.window.show_step(step)
        self.session.until_drawn()

    def _accept_dialog(self) -> None:
        self.session.until(self.session.app.activeModalWidget)
        dialog, before = self.session.app.activeModalWidget(), self.workspace.table
        self.session.until(dialog.accept_button.isEnabled)
        dialog.accept_button.click()
        self.session.until(lambda: self.workspace.table is not before)

    def read(self, path: Path) -> None:
        self.window.files.show_import(path, as_new=True)
        self._accept_dialog()

    def build(self) -> None:
        """The builder's menus are filled from the recipe, as when it is opened a second time."""
        saved = json.loads(Path(self.job["adam"]["recipe"]).read_bytes())
        settings = {"build": saved} if "measures" in saved else {name: saved[name] for name in saved.keys() - {"data"}}
        self.session.open(Path(self.job["adam"]["files"][0]))
        self.workspace.edit(**{"mediator": (), "outcome": None} | settings)
        self.session.pause()
        self.window.menus.actions["Build the table"].trigger()
        self._accept_dialog()

    def analyze(self) -> None:
        from dpmed.spec import Spec

        self.session.open(Path(self.job["file"]))
        settings = {name: value for name, value in self.job["spec"].items() if name != "threads"}
        self.workspace.edit(**dict(Spec.checked(settings)))
        self.session.run()

    def move_rho(self) -> None:
        track = self.window.panel("Sensitivity").sliders["rho"].slider.tracks[0]
        track.setValue(track.value() - track.pageStep())
        self.session.until_drawn()

    def grid(self) -> None:
        """At a ρ that is new, since the tipping points at the last one are already on show."""
        self.workspace.edit(rho=round((self.workspace.spec.rho or 0.5) - 0.03, 2))
        for tab in (ARTICLE_TAB, "Grid"):
            self.show("Sensitivity", tab)

    def check(self, name: str) -> None:
        from dpmed.analysis.diagnosis import CHECK_TITLES

        self.show("Checks", CHECK_TITLES[name])
        self.session.until(lambda: name in self.window.panel("Checks").verdicts)

    def preview(self) -> None:
        self.window.panel("Report").styles["full"].setChecked(True)  # as the API's is
        self.window.show_step("Report")
        self.session.until(lambda: not self.window.panel("Report").bar.isVisible())

    def _export_button(self, kind: str) -> Any:
        """RTF is offered for single tables."""
        if kind == "rtf":
            self.show("Effects")
            return self.window.panel("Effects").table.export_button
        self.preview()
        return self.window.panel("Report").buttons[kind]

    def save(self) -> None:
        self.session.save_by(self.window.menus.actions["Save as"].trigger, "trial.dpmed")

    def open(self) -> None:
        self.session.open(self.session.folder / "trial.dpmed")
        self.session.until_drawn()


def main(job: dict[str, Any]) -> None:
    folder = Path(job["folder"]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["DPMED_STATE"] = str(folder / "state")
    session = Session(folder)
    with session.measuring() as start_up:
        session.until(lambda: session.window.ready)
    start_up.seconds = session.seconds_to_window
    features = Features(session, job)
    for feature in job["features"]:
        cost = start_up
        if feature != "start-up":
            if (action := features.prepare(feature)) is None:
                continue
            if not feature.startswith("check:"):
                session.settle()
            with session.measuring() as cost:
                action()
        print(json.dumps({"feature": feature, **asdict(cost)}), flush=True)

    from dpmed_gui.app import leave

    leave(0)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()))
