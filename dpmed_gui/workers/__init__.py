"""Work off the UI thread: on QThreads or, where it would hold the GIL for long, in child processes."""

from dpmed_gui.workers.tasks import Task, checkpoint, idle, report_progress, shut_down, wait_for_turn, writing

__all__ = ["Task", "checkpoint", "idle", "report_progress", "shut_down", "wait_for_turn", "writing"]
