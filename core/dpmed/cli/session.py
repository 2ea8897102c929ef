"""One analysis at the command line: read, sample with a progress bar, write the files, print."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import Plan, make_plan
from dpmed.analysis.run import Run
from dpmed.atomic import check_writable, drafts_of
from dpmed.cli import BAD_INPUT, INTERRUPTED
from dpmed.cli.interruption import Interruption
from dpmed.cli.output import Output
from dpmed.cli.terminal import complain
from dpmed.data.load import load_table
from dpmed.data.table import Table
from dpmed.data.write import refuse_overwriting
from dpmed.errors import InputError
from dpmed.report.choices import check_export
from dpmed.report.narrowing import checked_fit, checked_grid, one_scale_trial
from dpmed.result import Result
from dpmed.spec import Spec


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def remove_drafts(targets: list[Path]) -> None:
    for target in targets:
        for draft in drafts_of(target):
            draft.unlink()


class Session:
    def __init__(self, output: Output, data: Path | None, *protected: Path | None) -> None:
        """Nothing is written over the data or the `protected` files."""
        self._output, self._data = output, data
        self._inputs = [path for path in (data, *protected) if path]
        self._targets = [path for path in (output.save, *output.export) if path]
        self._interruption = Interruption(self._tidy)
        self._bar = progress_bar()
        self._task = self._bar.add_task("Starting", total=1)

    def _check_output(self, plan: Plan) -> None:
        """Before sampling, so that a mistyped name wastes no run."""
        output = self._output
        for target in self._targets:
            refuse_overwriting(target, [*self._inputs, *plan.table.files])
            if not target.resolve().parent.is_dir():
                raise InputError(f"{target.name} cannot be written, since there is no folder {target.parent}.")
        for target in output.export:
            check_export(target, **output.part)
        if output.asks_for_tilt or output.table in ("sensitivity", "tipping_points"):
            one_scale_trial(plan, "The table of χ or δ")
        checked_grid(plan, output.grid)
        checked_fit(plan, output.table, output.figure, output.of_active, output.of_mediator, prefix="of_")
        if output.part and not output.export:
            raise InputError("A style, section, table or figure is chosen, but no file to write it to.", field="export")
        if output.save and output.save.suffix.lower() not in (".dpmed", ".json"):
            raise InputError("The name must end in .dpmed for a project, or .json for a spec.", field="save")
        if output.save and output.save.suffix.lower() == ".json" and not self._data:
            raise InputError("A spec names its data file, and this project's data came from none.", field="data")
        for target in self._targets:
            check_writable(target)

    def _report(self, fraction: float, doing: str) -> None:
        self._bar.update(self._task, completed=fraction, description=doing)

    def _report_or_stop(self, fraction: float, doing: str) -> None:
        self._report(fraction, doing)
        self._interruption.safe_point()

    def _sample(self, run: Run) -> Fitted:
        self._report(0, "Preparing the sampler (the first run compiles it)")
        for step in run.steps():
            left = f", about {step.seconds_left:.0f} s left" if step.seconds_left >= 1 else ""
            self._report(step.fraction, f"Sampling: {step.draws:,} draws a chain{left}")
            if self._interruption.pressed:
                break
        if (result := run.result()) is None:
            raise KeyboardInterrupt
        return result

    def _save(self, result: Fitted, path: Path) -> None:
        from dpmed.project import save_result
        from dpmed.project.spec_file import save_spec

        if path.suffix.lower() == ".json" and self._data:
            save_spec(result.spec, self._data, path)
        else:
            save_result(result, path, str(self._data.resolve()) if self._data else None)

    def _write(self, result: Fitted, path: Path) -> None:
        """The save is seen through, whereas Ctrl-C gives up an export."""
        output = self._output
        if path != output.save:
            self._interruption.safe_point()
            of: dict[str, Any] = {"active": output.of_active, "mediator": output.of_mediator}
            Result.of(result).export(path, progress=self._report_or_stop, grid=output.grid, **output.part, **of)
        elif result.complete or not path.exists():
            self._save(result, path)
        else:
            raise InputError(f"{path.name} is left as it was, since sampling was stopped.")

    def _write_all(self, result: Fitted) -> list[BaseException]:
        """What went wrong. No failure keeps the other files from being written, or the results from being printed."""
        failures: list[BaseException] = []
        for path in self._targets:
            try:
                self._write(result, path)
            except (Exception, KeyboardInterrupt) as error:
                # Ctrl-C also reaches the child that sets a PDF, which then fails.
                given_up = self._interruption.pressed and not isinstance(error, InputError)
                failures.append(InputError(f"{path.name} was not written, because of Ctrl-C.") if given_up else error)
        return failures

    def _printer(self, result: Fitted, output: Output, changes: list[str]) -> Callable[[], None]:
        if output.json:
            from dpmed.cli.as_json import result_json

            return partial(print, result_json(Result.of(result), output, changes, self._report_or_stop), flush=True)
        from dpmed.cli.as_text import result_printout
        from dpmed.report.writers.terminal import print_blocks

        return partial(print_blocks, result_printout(result, output, changes, self._report_or_stop))

    def _tidy(self) -> None:
        self._bar.stop()
        remove_drafts(self._targets)

    def analyse(
        self, spec: Spec, table: Table | None = None, changes_in: Callable[[Fitted], list[str]] = lambda _: []
    ) -> int:
        """The exit status. `changes_in` says what has changed since an earlier result."""
        return self._see_through(
            lambda: make_plan(table or load_table(Path(self._data or ""), spec, self._report), spec),
            lambda plan: self._sample(Run(plan, self._output.threads)),
            changes_in,
        )

    def reuse(self, result: Fitted, notes: list[str]) -> int:
        """Write and print a result that needs no sampling."""
        return self._see_through(lambda: result.plan, lambda _: result, lambda _: notes)

    def _see_through(
        self, planned: Callable[[], Plan], fitted: Callable[[Plan], Fitted], changes_in: Callable[[Fitted], list[str]]
    ) -> int:
        output = self._output
        with ExitStack() as until_printed:
            with self._bar:
                self._check_output(plan := planned())
                until_printed.enter_context(self._interruption.listening())
                result = fitted(plan)
                failures, changes = self._write_all(result), changes_in(result)
                try:
                    show = self._printer(result, output, changes)
                except KeyboardInterrupt:  # in a comparison fit
                    show = self._printer(result, replace(output, show=()), changes)
            show()
        for failure in sorted(failures, key=lambda each: not isinstance(each, InputError)):
            if not isinstance(failure, InputError):
                raise failure
            complain(failure)
        return INTERRUPTED if self._interruption.pressed else BAD_INPUT if failures else 0
