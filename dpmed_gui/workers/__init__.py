"""Work off the UI thread: on QThreads or, where it would hold the GIL for long, in child processes."""

from dpmed_gui.workers.tasks import Task, checkpoint, hand_over, idle, report_progress, shut_down, writing

__all__ = ["Task", "checkpoint", "hand_over", "idle", "report_progress", "shut_down", "writing"]
