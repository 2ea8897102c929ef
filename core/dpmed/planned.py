"""What `plan_trial` gives back. It stands above reports and projects, and so can hand over to them."""

import os

import pandas as pd

from dpmed.planning.findings import Size, TrialPlan
from dpmed.planning.table import implied_table, power_table
from dpmed.spec.planning import MAIN


class Planned(TrialPlan):
    """A protocol with what its simulated trials showed. With several scenarios, tables gain the level `scenario`."""

    @property
    def size(self) -> Size | None:
        """The size for the target power in the main scenario: `people`, with `lower`, `upper` and `status`."""
        return self.findings[MAIN].size if self.findings else None

    def power(self) -> pd.DataFrame:
        """The power at each size, in the table that `dpmed.power` gives."""
        return power_table(self)

    def implied(self) -> pd.DataFrame:
        """The true effects that the terms imply, on each scale."""
        return implied_table(self.protocol)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a project that holds the plan. `dpmed.load_plan` opens it, and `analyze` takes it as `plan`."""
        from dpmed.project.plans import save_plan  # slow to import

        save_plan(self, path)

    def export(self, path: str | os.PathLike[str], paper: str = "a4") -> None:
        """Write the sample-size paragraph and the analysis plan, as .docx, .pdf or .html, on a4 or letter `paper`."""
        from dpmed.report.planning.document import export_plan  # slow to import

        export_plan(self, path, paper)

    def __repr__(self) -> str:
        from dpmed.report.printout import plan_summary  # slow to import
        from dpmed.report.writers.terminal import blocks_text

        return blocks_text(plan_summary(self))

    __str__ = __repr__  # pydantic has one of its own

    def _repr_html_(self) -> str:
        from dpmed.report.printout import plan_summary  # slow to import
        from dpmed.report.writers.html import notebook_html

        return notebook_html(plan_summary(self))
