"""How the window feels: start-up, stalls of the UI thread, Stop, sliders, the horizon, and memory over many analyses.

python -m benchmarks.window [first-launch] [use] [horizon] [mediators] [many-analyses]

Each session is a process that starts as `dpmed-gui` does. It needs a display (try xvfb-run) and Linux, for the
empty cache folder and the counts of memory and threads. A stall is the longest gap between beats of a 1 ms timer.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import sin
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import CLOCK_BOOTTIME, clock_gettime, perf_counter, thread_time

from benchmarks.costs import Cost, measuring, status_number

LAUNCHES = 5
BIG_ROWS = 1_000_000
ANALYSES = 200
DRAG_SECONDS = 3
MOST_IDLE_SECONDS = 15

Handle = tuple[Callable[[float], object], Callable[[bool], object]]  # moves a control, and presses or releases it


def seconds_since_launch() -> float:
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    return clock_gettime(CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")


class Session:
    """The window as `dpmed-gui` starts it. Files are saved in `folder`, and unsaved work is given up."""

    def __init__(self, folder: Path) -> None:
        from dpmed_gui.app import launch, leave

        self.app, self.window = launch()
        self.seconds_to_window = seconds_since_launch()
        from PySide6.QtCore import Qt, QTimer

        from dpmed_gui.widgets import dialogs

        sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(1))
        dialogs.ask = lambda *_: "Don't save"
        dialogs.tell = lambda _, *texts, **__: (print(*texts, file=sys.stderr), leave(1))
        dialogs.choose_to_save = lambda *_: self._to_save
        self.folder, self.workspace = folder, self.window.workspace
        self.window.resize(1280, 720)
        self._start_counting()
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    def _start_counting(self) -> None:
        self._last_beat, self._longest = perf_counter(), 0.0
        self._last_cpu, self.busiest_ms = thread_time(), 0.0  # the UI thread's own, between two beats

    def _beat(self) -> None:
        now, cpu = perf_counter(), thread_time()
        self._last_cpu, self.busiest_ms = cpu, max(self.busiest_ms, 1000 * (cpu - self._last_cpu))
        self._last_beat, self._longest = now, max(self._longest, now - self._last_beat)

    def until(self, done: Callable[[], object], every_ms: int = 2) -> None:
        """Gives up once the window has long had nothing to do."""
        from PySide6.QtCore import QEventLoop, QTimer

        from dpmed_gui import workers

        loop, timer, last_busy = QEventLoop(), QTimer(interval=every_ms), perf_counter()

        def look() -> None:
            nonlocal last_busy
            last_busy = last_busy if workers.idle() else perf_counter()
            if (met := done()) or perf_counter() - last_busy > MOST_IDLE_SECONDS:
                timer.stop()
                loop.exit(not met)

        timer.timeout.connect(look)
        timer.start()
        if loop.exec():
            notice = getattr(self.app.activeModalWidget(), "notice", None)
            raise RuntimeError(f"The window stood idle. {notice.text() if notice else self.workspace.problem or ''}")

    def pause(self) -> None:
        """Let the window paint between two clicks, as a person would."""
        self.app.processEvents()
        self._beat()

    def wait(self, seconds: float) -> None:
        began = perf_counter()
        self.until(lambda: perf_counter() - began > seconds)

    def settle(self) -> None:
        from dpmed_gui import workers

        quiet: list[bool] = []
        self.until(lambda: quiet.append(workers.idle()) or quiet[-15:] == [True] * 15)

    def until_drawn(self) -> None:
        """Until every table, figure and sentence on show is that of the result."""
        from dpmed_gui.panels.parts.outputs import Output

        outputs = self.window.panel(self.window.step).findChildren(Output)
        self.until(lambda: all(each.built_from for each in outputs if each.isVisible()))

    @contextmanager
    def measuring(self) -> Iterator[Cost]:
        with measuring() as cost:
            self._start_counting()
            yield cost
            self.pause()
        cost.stall_ms = 1000 * self._longest

    @contextmanager
    def watching(self, what: str, settle: bool = True) -> Iterator[None]:
        with self.measuring() as cost:
            yield
            if settle:
                self.settle()
        print(f"  {what}: {cost.seconds:.2f} s, longest stall {cost.stall_ms:.0f} ms", flush=True)

    def save_by(self, click: Callable[[], object], name: str) -> None:
        """Answer the file chooser that `click` opens, and wait for the file."""
        self._to_save = self.folder / name
        self._to_save.unlink(missing_ok=True)
        click()
        self.until(self._to_save.exists)

    def open(self, path: Path) -> None:
        before = self.workspace.table
        self.window.files.open(path)
        self.until(lambda: self.workspace.table is not before)
        self.pause()

    def run(self) -> None:
        self.pause()
        before = self.workspace.current.fitted
        self.window.side_bar.run_button.click()
        self.until(lambda: self.workspace.current.fitted is not before)
        self.until_drawn()

    def run_example(self, name: str = "weight") -> None:
        self.window.files.open_example(name)
        self.until(lambda: self.workspace.table)
        self.run()

    def sweep(self, move_to: Callable[[float], object], hold: Callable[[bool], object]) -> None:
        """Drag to and fro. `move_to` takes a share of the way across."""
        began = perf_counter()

        def move() -> bool:
            move_to(0.55 + 0.3 * sin(3 * perf_counter()))
            return perf_counter() - began > DRAG_SECONDS

        hold(True)
        self.until(move, 5)
        hold(False)

    def slider_handle(self, field: object) -> Handle:
        track = field.slider.tracks[0]
        return lambda share: track.setValue(round(track.maximum() * share)), track.setSliderDown

    def horizon_handle(self) -> Handle:
        from PySide6.QtCore import QPoint, Qt
        from PySide6.QtTest import QTest

        canvas = self.window.panel("Effects").through_time.canvas
        view, area = canvas.viewport(), canvas.plot_area().toRect()

        def move_to(share: float) -> None:
            QTest.mouseMove(view, QPoint(area.left() + round(share * area.width()), area.center().y()))

        def hold(down: bool) -> None:
            (QTest.mousePress if down else QTest.mouseRelease)(view, Qt.MouseButton.LeftButton, pos=area.center())

        return move_to, hold

    def _redraws(self, what: str, output: object, handle: Handle) -> None:
        (move_to, hold), frames = handle, [output.value]

        def move_and_count(share: float) -> None:
            move_to(share)
            if output.value is not frames[-1]:
                frames.append(output.value)

        with self.watching(f"dragging {what}"):
            self.sweep(move_and_count, hold)
        print(f"    {(len(frames) - 1) / DRAG_SECONDS:.0f} redraws a second")

    def drag(self, step: str, field: object, output: object) -> None:
        self._redraws(f"{field.name} in {step}", output, self.slider_handle(field))

    def drag_horizon(self, what: str) -> None:
        self._redraws(f"the horizon of {what}", self.window.panel("Effects").through_time, self.horizon_handle())


def start_up(session: Session) -> None:
    print(session.seconds_to_window)


def first_launch(session: Session) -> None:
    with session.watching("from the window to the example's effects, with nothing compiled", settle=False):
        session.run_example()
    with session.watching("compiling the rest"):
        session.until(lambda: session.window.ready)


def use(session: Session) -> None:
    window, workspace = session.window, session.workspace
    with session.watching("getting ready"):
        session.until(lambda: window.ready)
    with session.watching("opening and running the example"):
        session.run_example()
    for step in ("Data", "Model", "Run", "Checks", "Assumption 5", "Sensitivity"):
        with session.watching(f"showing {step}"):
            window.show_step(step)
    sensitivity, assumption5 = window.panel("Sensitivity"), window.panel("Assumption 5")
    for name in ("chi", "epsilon", "rho"):
        session.drag("Sensitivity", sensitivity.sliders[name], sensitivity.forest)
    window.show_step("Assumption 5")
    session.settle()
    session.drag("Assumption 5", assumption5.theta, assumption5.sentence)
    with session.watching("previewing the report"):
        window.show_step("Report")
    for kind in ("docx", "pdf", "xlsx"):
        with session.watching(f"exporting {kind}"):
            session.save_by(window.panel("Report").buttons[kind].click, f"report.{kind}")

    workspace.edit(draws=100_000)
    with session.watching("sampling 4,000 draws a chain", settle=False):
        window.run()
        session.until(lambda: workspace.runner.snapshot and workspace.runner.snapshot.draws > 4000)
    with session.watching("from Stop to its result", settle=False):
        workspace.runner.stop()
        session.until(lambda: not workspace.runner.running, 1)
    with session.watching("saving the project"):
        window.saving.save_to(session.folder / "trial.dpmed")
    with session.watching(f"loading {BIG_ROWS:,} rows"):
        window.files.open(session.folder / "big.csv")
    with session.watching(f"analysing {BIG_ROWS:,} rows"):
        workspace.edit(control="Newsletter", draws=500)
        window.run()
    assert workspace.result is not None
    assert len(workspace.result.fit().trial) == BIG_ROWS
    workspace.edit(covariates=("age", "sex"))
    session.settle()
    for seconds in (0.3, 1, 2):
        window.run()
        session.wait(seconds)
        with session.watching(f"Stop, {seconds} s into laying them out with covariates", settle=False):
            workspace.runner.stop()
            session.until(lambda: not workspace.runner.running, 1)
        session.settle()


def horizon(session: Session) -> None:
    session.until(lambda: session.window.ready)
    with session.watching("opening and running the time-to-event example"):
        session.run_example("heart_failure")
    session.drag_horizon("the risk")
    with session.watching("changing to the restricted mean"):
        session.workspace.edit(summary="rmst")
    session.drag_horizon("the restricted mean")


def mediators(session: Session) -> None:
    """The sliders of the four-way split and of c, on 1,000 people."""
    import numpy as np

    from benchmarks.designs.several import DESIGNS

    window = session.window
    session.until(lambda: window.ready)
    for name in ("fixed_mediator", "parallel", "six_inert", "several_times"):
        design, path = DESIGNS[name], session.folder / f"{name}.csv"
        design.trial(np.random.default_rng(0), 1000).to_csv(path, index=False)
        with session.watching(f"opening and running {name}"):
            session.open(path)
            session.workspace.edit(**design.settings, seed=1)
            session.settle()
            session.run()
        effects, sensitivity = window.panel("Effects"), window.panel("Sensitivity")
        if session.workspace.spec.time:
            session.drag_horizon("the risk")
        with session.watching("showing the four-way split"):
            effects.tabs.choose("Controlled direct effect")
        session.drag("Effects", effects.controlled.values.sliders[0], effects.controlled.split)
        effects.tabs.bar.setCurrentIndex(0)
        with session.watching("showing Sensitivity"):
            window.show_step("Sensitivity")
            session.workspace.edit(confounded=session.workspace.spec.mediator[0] if name != "fixed_mediator" else None)
        session.drag("Sensitivity", sensitivity.sliders["confounding"], sensitivity.forest)


def many_analyses(session: Session) -> None:
    session.run_example()
    steps = ("Effects", "Sensitivity", "Assumption 5", "Model")
    for number in range(1, ANALYSES + 1):
        session.workspace.edit(seed=number, draws=250, covariates=("age",) if number % 2 else ())
        session.window.run()
        session.settle()
        session.window.show_step(steps[number // 2 % len(steps)])
        session.settle()
        if number % (ANALYSES // 5) == 0:
            megabytes, threads = status_number("VmRSS") // 1024, status_number("Threads")
            print(f"  after {number}: {megabytes} MB, {threads} threads, {len(session.app.allWidgets())} widgets")


SESSIONS = {
    "start-up": start_up,
    "first-launch": first_launch,
    "use": use,
    "horizon": horizon,
    "mediators": mediators,
    "many-analyses": many_analyses,
}


def in_new_process(name: str, folder: Path, **environment: str) -> str:
    command = [sys.executable, "-m", "benchmarks.window", "--session", name, str(folder)]
    environment = os.environ | {"DPMED_STATE": str(folder / name)} | environment
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def main(names: list[str]) -> None:
    from dpmed.analysis.compile import compile_family, compile_kernels
    from dpmed.example import simulate_trial

    compile_kernels()
    for family in ("binary", "numeric", "time_to_event"):
        compile_family(family)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        seconds = median(float(in_new_process("start-up", folder)) for _ in range(LAUNCHES))
        print(f"The window is up in {seconds:.2f} s (median of {LAUNCHES})", flush=True)
        for name in names:
            if name == "use":
                simulate_trial(BIG_ROWS).to_csv(folder / "big.csv", index=False)
            cache = {"XDG_CACHE_HOME": str(folder / "cache")} if name == "first-launch" else {}
            print(f"{name}\n{in_new_process(name, folder, **cache)}", end="", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--session"]:
        SESSIONS[sys.argv[2]](Session(Path(sys.argv[3])))
        from dpmed_gui.app import leave

        leave(0)
    main(sys.argv[1:] or list(SESSIONS)[1:])
