"""What `plan_trial` gives back. It stands above reports and projects, and so can hand over to them."""

import pandas as pd

from dpmed.planning.findings import Size, TrialPlan
from dpmed.planning.table import implied_table, power_table
from dpmed.spec.planning import MAIN


class Planned(TrialPlan):
    """A protocol with what its simulated trials showed. With several scenarios, tables gain the level `scenario`."""

    @property
    def size(self) -> Size | None:
        """That for the target power in the main scenario: `people`, with `lower`, `upper` and `status`."""
        return self.findings[MAIN].size if self.findings else None

    def power(self) -> pd.DataFrame:
        """As `dpmed.power` gives it."""
        return power_table(self)

    def implied(self) -> pd.DataFrame:
        """The true effects that the terms imply, on each scale."""
        return implied_table(self.protocol)

    def __repr__(self) -> str:
        return repr(self.power()) if self.findings else "A plan that has not been simulated"
