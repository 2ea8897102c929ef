"""What `analyze` and `load` give back. It stands above reports and projects, and so can hand over to them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import pandas as pd

from dpmed.analysis import diagnosis, refits
from dpmed.analysis.data_tree import data_tree, for_installed_arviz
from dpmed.analysis.fitted import Fitted
from dpmed.progress import Progress
from dpmed.spec.keywords import FilePath, NoRefitKeywords, SensitivityKeywords

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree


class Result(Fitted):
    """A fit for each active arm, mediator and subgroup.

    Print it for a summary. Its tables are DataFrames, and take any sensitivity setting as a keyword. With several arms
    or separate mediators, a table gains the index levels `active` or `mediator`. Indexes and numbers keep the data's
    own names and units, whatever the labels. `plan.notes` says what was left out or recoded.

    A table of estimates has the columns `mean`, `median`, `sd`, `lower`, `upper`, `ess`, `rhat`, `mcse`, `estimate`,
    `probability_above` and `flag`. With `better`, effects also have `probability_of_benefit`. `flag` is empty, `unfit`
    (unconverged or stopped), `withheld` (too little overlap, so the numbers are NaN), `extrapolated` (beyond the data)
    or `not_interpretable`.
    """

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        return cls(**{field.name: getattr(fitted, field.name) for field in fields(fitted)})

    def summary(self) -> str:
        """The answer in words, missing outcomes, any warnings and the table of effects. `print(result)` shows this."""
        from dpmed.report.printout import result_summary  # slow to import
        from dpmed.report.writers.terminal import blocks_text

        return blocks_text(result_summary(self))

    __repr__ = summary

    def _repr_html_(self) -> str:
        from dpmed.report.printout import result_summary  # slow to import
        from dpmed.report.writers.html import notebook_html

        return notebook_html(result_summary(self))

    def to_arviz(
        self,
        *,
        active: str | None = None,
        mediator: str | None = None,
        subgroup: str | None = None,
        **settings: Unpack[SensitivityKeywords],
    ) -> "DataTree":
        """The draws as an xarray DataTree for ArviZ, as in `az.summary(result.to_arviz())`.

        Where the ArviZ that is installed is older than version 1, they come as its InferenceData, in the same layout.

        Its `posterior` has a variable for each effect and mean, by `chain` and `draw`, and `nie_path` for several
        mediators' own effects. Several arms or separate mediators add the dimensions `active` and `mediator`, and
        subgroups are in the group `subgroups`. An effect that is withheld is absent, or NaN if other fits have it.

        Fits with more draws than others in their group are cut to length, with a warning. Naming an `active` arm, a
        `mediator` or a `subgroup` keeps only its fits. Each arm is fitted with the control on its own, so the
        difference between two arms' draws is not a posterior.
        """
        return for_installed_arviz(data_tree(self.with_settings(**settings), active, mediator, subgroup))

    def other_models(self, progress: Progress | None = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The effects under each model that applies, the conventional regression among them. Fitted on first use.

        In a very large trial, rows with a `sample_size` above 0 are of a sample. Compare them with the row `sample`.
        """
        return self._stacked(lambda fit: refits.other_models(self.plan, fit, progress, **settings))

    def prior_sensitivity(
        self, progress: Progress | None = None, **settings: Unpack[SensitivityKeywords]
    ) -> pd.DataFrame:
        """The effects under wider and narrower priors. Fitted on first use, and perhaps on a sample, as models are."""
        return self._stacked(lambda fit: refits.prior_sensitivity(self.plan, fit, progress, **settings))

    def influence(self, progress: Progress | None = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The effects without the few people who weigh most, if any stand out. Fitted on first use."""
        return self._stacked(lambda fit: refits.influence(self.plan, fit, progress, **settings))

    def checks(self, progress: Progress | None = None) -> pd.DataFrame:
        """A row for each check, with its status (pass, warn or fail), what was found and what to do next."""
        return self._stacked(lambda fit: diagnosis.verdict_table(self.plan, fit, progress))

    def summaries(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The differences in both the risk and the restricted mean, or in the mean score and at each threshold.

        They follow `confounding`, and not `chi`, `delta` or `missing_shift`, which belong to one mean.
        """
        from dpmed.report.tables.summaries import summary_effects  # slow to import

        return self.with_settings(**settings)._stacked(summary_effects)

    def departures(self) -> pd.DataFrame:
        """Each item of the `plan` that this analysis follows: what was planned, what was done, and a verdict."""
        from dpmed.report.planning.departures import items  # slow to import

        return pd.DataFrame(items(self)).set_index("what")

    def plot(self, name: str, active: str | None = None, mediator: str | None = None, **settings: Any) -> "Figure":
        """A matplotlib figure, such as "diagram", "forest" or "confounding_curve", drawn as an export would be.

        `active` and `mediator` choose one of several comparisons. `settings` are `title`, `x_label`, `y_label`,
        `x_range`, `y_range`, `width`, `height`, `colours` and `grey`, and any that need no refit, such as `scale`.
        """
        from dpmed.report.plotting import plot  # slow to import

        return plot(self, name, active, mediator, settings)

    def save(self, path: FilePath) -> None:
        """Write a project that holds the data, the spec and the draws. `dpmed.load` opens it."""
        from dpmed.project import save_result  # slow to import

        save_result(self, path)

    def export(
        self,
        path: FilePath,
        *,
        style: Literal["full", "brief"] = "full",
        sections: Collection[str] | None = None,
        table: str | None = None,
        figure: str | None = None,
        active: str | None = None,
        mediator: str | None = None,
        grid: Mapping[str, Sequence[float]] | None = None,
        progress: Progress | None = None,
        **settings: Unpack[NoRefitKeywords],
    ) -> None:
        """Write a report, a table or a figure, in the format that the extension names.

        Parameters
        ----------
        path
            A report is .docx, .pdf, .html or .xlsx, the effects alone .csv, and the QC bundle .zip.
        style
            A "brief" report is a few pages for a paper, and the "full" one its appendix.
        sections
            Only these sections of the full report, such as `["summary", "methods"]`.
        table, figure
            Only this table (.csv, .rtf or .xlsx) or figure (.svg, .pdf, .png or .tiff), such as "effects" or "forest".
        active, mediator
            The arm and the mediator that the table or figure is of, where there are several.
        grid
            The values of `chi` (or `delta`), `epsilon` and `rho` in the sensitivity table.
        progress
            Called with the fraction done and what is under way. It may raise to cancel.
        **settings
            Those of `with_settings`, for this file alone, such as `title` or `scale`.
        """
        from dpmed.report.export import export_result  # slow to import

        part: dict[str, Any] = {"table": table, "figure": figure, "active": active, "mediator": mediator, "grid": grid}
        export_result(self, path, sections, progress, style=style, **part, **settings)
