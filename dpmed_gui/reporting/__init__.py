"""The Report step."""

from dpmed_gui.reporting.panel import ReportPanel

__all__ = ["ReportPanel"]
