"""What `analyze` and `load` give back. It stands above reports and projects, and so can hand over to them."""

import os
from dataclasses import fields
from typing import Any, Self, Unpack

import pandas as pd

from dpmed.analysis import diagnosis, refits
from dpmed.analysis.fitted import Fitted
from dpmed.progress import Progress
from dpmed.spec.keywords import SensitivityKeywords


class Result(Fitted):
    """A fit for each active arm, mediator and subgroup.

    Tables take any field of `Sensitivity` as a keyword: `confounding`, `chi`, `delta`, `epsilon`, `rho`, `tilt`,
    `theta`, `scale`, `level`, `group_size` and `missing_shift`. With several arms or mediators, a table gains the
    index levels `active` or `mediator`.
    """

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        return cls(**{field.name: getattr(fitted, field.name) for field in fields(fitted)})

    def other_models(self, progress: Progress | None = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The effects under each model that applies, the conventional regression among them. Fitted on first use."""
        return self._stacked(lambda fit: refits.other_models(self.plan, fit, progress, **settings))

    def prior_sensitivity(
        self, progress: Progress | None = None, **settings: Unpack[SensitivityKeywords]
    ) -> pd.DataFrame:
        """The effects under wider and narrower priors. Fitted on first use."""
        return self._stacked(lambda fit: refits.prior_sensitivity(self.plan, fit, progress, **settings))

    def influence(self, progress: Progress | None = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The effects without the few people who weigh most, if any stand out. Fitted on first use."""
        return self._stacked(lambda fit: refits.influence(self.plan, fit, progress, **settings))

    def checks(self, progress: Progress | None = None) -> pd.DataFrame:
        """A row for each check, with its status (pass, warn or fail), what was found and what to do next."""
        return self._stacked(lambda fit: diagnosis.verdict_table(self.plan, fit, progress))

    def summaries(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The differences in both the risk and the restricted mean, or in the mean score and at each threshold."""
        from dpmed.report.tables.summaries import summary_effects  # slow to import

        return self.with_settings(**settings)._stacked(summary_effects)

    def departures(self) -> pd.DataFrame:
        """Each item of the `plan` that this analysis follows: what was planned, what was done, and a verdict."""
        from dpmed.report.planning.departures import items  # slow to import

        return pd.DataFrame(items(self)).set_index("what")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a project that holds the data, the spec and the draws. `dpmed.load` opens it."""
        from dpmed.project import save_result  # slow to import

        save_result(self, path)

    def export(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write a report in the format that the extension names."""
        from dpmed.report.export import export_result  # slow to import

        export_result(self, path, **options)
