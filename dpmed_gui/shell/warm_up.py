"""The slow imports, made on a worker's thread so that the UI thread never waits for one."""

from importlib import import_module
from threading import Event, Lock

from dpmed_gui.shell.steps import STEPS
from dpmed_gui.workers import checkpoint, kernel_cache, wait_for_turn

# Two threads that import the same tangle of modules from different ends can each be handed one that is half made.
_importing = Lock()
panels_built = Event()
panels_built.set()  # a window that never warms up builds each panel when it is asked for


def import_panels() -> None:
    """Called by work."""
    with _importing:
        for name in (
            "dpmed.example",
            "dpmed.project.sources",
            "dpmed.project.shared_file",
            "dpmed.data.suggest",
            "dpmed.analysis.run",
        ):
            import_module(name)
        for step in STEPS.values():
            step.panel_class()
        import_module("dpmed_gui.importing")
        import_module("dpmed_gui.planning.page")


def wait_for_panels() -> None:
    """Called by work before it puts data in the workspace, since building a panel as it is shown would be felt."""
    import_panels()
    while not panels_built.wait(0.02):
        checkpoint()


def ready_planner() -> None:
    """Called by work. pydantic builds a model when it is first used, which is slow."""
    wait_for_panels()
    from dpmed.planning.findings import TrialPlan
    from dpmed.spec.planning import Protocol

    TrialPlan(protocol=Protocol()).protocol.scenario()
    wait_for_turn()


def load_kernels() -> None:
    """Called by work."""
    from dpmed.analysis.compile import compile_kernels

    kernel_cache.wait_for_kernels("all")
    compile_kernels(checkpoint)
