"""The command-line face of dpmed. Commands import the slow libraries only when they run."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from dpmed.cli.offers import ways_forward
from dpmed.cli.terminal import complain
from dpmed.errors import InputError
from dpmed.version import __version__
from dpmed.wording import shown

BAD_INPUT = 2
INTERRUPTED = 130

app = App(
    name="dpmed",
    help="How much of a treatment's effect runs through a mediator? dpmed-gui opens the window.",
    help_format="plaintext",
    version=__version__,
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.command("dpmed.cli.analyze:analyze", name="analyze", help="Analyse a trial.")
app.command("dpmed.cli.analyze:example", name="example", help="Analyse the simulated example.")
app.command("dpmed.cli.power:power", name="power", help="Plan a trial: its power, its size and its analysis plan.")
app.command("dpmed.cli.rerun:rerun", name="rerun", help="Repeat a saved project or spec, and list what changed.")
app.command("dpmed.cli.selftest:self_test", name="self-test", help="Check this installation, and save a record.")
app.command("dpmed.cli.table:table", name="table", help="Read or build a table, and show what came of it.")


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status."""
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except (InputError, CycloptsError) as error:
        complain(error)
        for line in ways_forward(error) if isinstance(error, InputError) else ():
            print(shown(line), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe would otherwise get a code page that has no χ.
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # The libraries make a great many objects that live to the end. Looking through them for garbage, as they are
    # imported and again on leaving, would take a quarter of a small analysis.
    gc.set_threshold(1_000_000)
    # numpy and scipy would each start threads, which spin on the cores that the imports and the chains need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = run()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a late Ctrl-C would add a traceback, and nothing is left to stop
    if status == INTERRUPTED:  # files are written by now, and a sweep that is under way is not worth waiting for
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)
