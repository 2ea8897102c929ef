"""An analysis that has been sampled."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any, Self, Unpack

import pandas as pd

from dpmed.analysis import moderation, sensitivity
from dpmed.analysis.clustering import cluster_summary
from dpmed.analysis.controlled import controlled
from dpmed.analysis.fit import Fit
from dpmed.analysis.names import comparison_name
from dpmed.analysis.plan import Plan, check_all_apply
from dpmed.analysis.robustness import robustness
from dpmed.analysis.subgroups import subgroup_differences
from dpmed.analysis.words import checked_words
from dpmed.errors import InputError
from dpmed.outcomes import Family
from dpmed.sensitivity.censoring import censored_early
from dpmed.spec import NO_REFIT, Sensitivity, Spec
from dpmed.spec.keywords import GridKeywords, NoRefitKeywords, SensitivityKeywords
from dpmed.version import __version__
from dpmed.wording import quoted

OUT_OF_DATE = "Out of date: the data or the settings have changed since this result was made."


@cache
def software_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "numba")}
    return {"dpmed": __version__, "Python": platform.python_version(), **libraries}


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit for each active arm, mediator and subgroup, and the tables that need no further fit."""

    plan: Plan
    fits: tuple[Fit, ...]
    made: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    versions: Mapping[str, str] = field(default_factory=software_versions)
    out_of_date: bool = False

    @property
    def spec(self) -> Spec:
        """The settings, with the seed that was used."""
        return self.plan.spec

    @property
    def model(self) -> str:
        """The one that was fitted: "dp" or "regression"."""
        return self.plan.model.name

    @property
    def family(self) -> Family:
        """Which speaks of the mean that the spec chooses."""
        return self.fits[0].trial.family

    @property
    def checksum(self) -> str:
        """That of the table that was analysed."""
        return self.plan.table.checksum

    @property
    def complete(self) -> bool:
        """False if sampling was stopped."""
        return all(fit.complete for fit in self.fits)

    @property
    def converged(self) -> bool:
        """Whether every fit reached the marks for R-hat and the effective sample sizes."""
        return all(fit.convergence.reached for fit in self.fits)

    @property
    def whole_fits(self) -> list[Fit]:
        """Those of everyone, as against a subgroup."""
        return [fit for fit in self.fits if fit.comparison.subgroup is None]

    @property
    def has_subgroups(self) -> bool:
        """False too when sampling was stopped before every subgroup was fitted."""
        return bool(self.spec.subgroup) and len(self.fits) == len(self.plan.comparisons)

    @property
    def has_missing_outcomes(self) -> bool:
        return not all(fit.trial.outcome.seen.all() for fit in self.whole_fits)

    @property
    def has_early_censoring(self) -> bool:
        return any(censored_early(fit.trial).any() for fit in self.whole_fits)

    @property
    def has_parameters(self) -> bool:
        """False for a regression that dpmed 0.1 fitted, which lacks what the links and `confounding` need."""
        return self.fits[0].posterior.has_parameters

    def levels_of(self, whole: Fit) -> list[Fit]:
        return [fit for fit in self.fits if fit is not whole and fit.comparison.key[:2] == whole.comparison.key[:2]]

    def fit(self, active: str | None = None, mediator: str | None = None, subgroup: str | None = None) -> Fit:
        """One fit, by as much of its name as tells it from the others."""
        found = [
            fit
            for fit in self.fits
            if fit.comparison.key == (active or fit.comparison.key[0], mediator or fit.comparison.key[1], subgroup)
        ]
        if len(found) != 1:
            names = quoted(", ".join(filter(None, fit.comparison.key)) for fit in self.fits)
            raise InputError(f"That names {len(found)} fits.", fix=f"By arm, mediator and subgroup they are {names}.")
        return found[0]

    def _varying(self) -> dict[str, int]:
        """The parts of a comparison's key that differ within this analysis."""
        parts = {"active": 0, "mediator": 1}
        return {name: at for name, at in parts.items() if len({each.key[at] for each in self.plan.comparisons}) > 1}

    def name_of(self, fit: Fit) -> str:
        """What tells a fit from the others; empty when there is only one."""
        return comparison_name(self.plan, fit.comparison)

    @property
    def warnings(self) -> list[str]:
        """What must be said wherever these numbers appear."""
        said = [OUT_OF_DATE] if self.out_of_date else []
        for fit in self.fits:
            name = self.name_of(fit)
            said += [f"{name}. {warning}" if name else warning for warning in fit.warnings]
        return [*said, *self.plan.table.warnings, *filter(None, [self.plan.guessed_text])]

    def _stacked(self, table_of: Callable[[Fit], pd.DataFrame], fits: list[Fit] | None = None) -> pd.DataFrame:
        fits = fits or self.whole_fits
        if not (varying := self._varying()):
            return table_of(fits[0])
        tables, keys = [], []
        for fit in fits:
            table, key = table_of(fit), [fit.comparison.key[at] for at in varying.values()]
            # An unordered mediator's levels stand in the place of its name.
            is_by_level = "mediator" in varying and "mediator" in table.index.names
            for name, part in table.groupby("mediator", sort=False) if is_by_level else [(key[-1], table)]:
                tables.append(part.droplevel("mediator") if is_by_level else part)
                keys.append((*key[:-1], name))
        return pd.concat(tables, keys=keys, names=list(varying))

    def subgroup_fits(self, whole: Fit) -> list[Fit]:
        """The subgroups, refused unless there are some and all were fitted."""
        if not self.spec.subgroup:
            raise InputError("This analysis has no subgroups.", field="subgroup")
        if not self.has_subgroups:
            raise InputError("Sampling was stopped before every subgroup was fitted.", field="subgroup")
        return [fit for fit in self.levels_of(whole) if fit.comparison.subgroup is not None]

    def _stacked_levels(self, table_of: Callable[[list[Fit]], pd.DataFrame]) -> pd.DataFrame:
        return self._stacked(lambda whole: table_of(self.subgroup_fits(whole)))

    def effects(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The total, direct and indirect effects, and the proportion mediated.

        The rows are `total`, `nde`, `nie` and `proportion_mediated`, and the other split, `nde_total` and `nie_pure`.
        Report `estimate` with `lower` and `upper`, unless `flag` says why not. Keywords hold for this table alone, as
        in `effects(scale="odds_ratio", confounding=0.2)`, and `dpmed.analyze` describes them.
        """
        return self._stacked(lambda fit: fit.effects(**settings))

    def links(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The treatment's effect on the mediator, and that of one unit of the mediator on the outcome.

        The rows are `treatment_to_mediator` and `mediator_to_outcome`, and no sensitivity setting moves them. Several
        mediators or unordered levels add the index level `mediator`.
        """
        return self._stacked(lambda fit: fit.links(**settings))

    def mediator_links(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """With mediators in order: each one's slope in each earlier one, and the treatment's direct effect on it."""
        return self._stacked(lambda fit: fit.mediator_links(**settings))

    def paths(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """Each mediator's own indirect effect, by its column's name. In parallel, `dependence` has the rest."""
        table = self._stacked(lambda fit: fit.paths(**settings))
        return table.droplevel("mediator") if "mediator" in table.index.names else table

    def path_differences(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """Each mediator's effect against each earlier one's: a difference, or on a ratio scale a ratio."""
        return self._stacked(lambda fit: fit.path_differences(**settings))

    def controlled(self, at: Any = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The four-way split, with the mediator fixed `at` a value. Several take a list, or a mapping by name.

        The rows are `cde`, `reference_interaction`, `mediated_interaction` and `pure_indirect`.
        """
        return self._stacked(lambda fit: controlled(fit, at, **settings))

    def moderation(self, at: Any = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The total, direct and indirect effects `at` values of the moderator: by default a low, middle and high."""
        return self._stacked(lambda fit: moderation.moderation(fit, at, **settings))

    def moderated_links(self, at: Any = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The two links `at` values of the moderator."""
        return self._stacked(lambda fit: moderation.moderated_links(fit, at, **settings))

    def moderation_change(self, at: Any = None, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """How the effects change from the first of two values of the moderator to the second, and by which link."""
        return self._stacked(lambda fit: moderation.moderation_change(fit, at, **settings))

    def moderation_regions(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The stretches of the moderator in which the indirect effect's interval is clear of zero."""
        return self._stacked(lambda fit: moderation.moderation_regions(fit, **settings))

    def robustness(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The `confounding` at which the NIE and the NDE reach zero, beside that of leaving out each covariate.

        For `nie` and `nde`, `tipping` is the value at which the interval gains or loses zero; NaN means nowhere. For a
        covariate, `times` is how much stronger a hidden cause must be. Ratios of risks, odds, hazards or rates add
        `e_value` and `e_value_of_limit`. Several mediators are taken in turn, each with its own effect as `path`.
        """
        return self._stacked(lambda fit: robustness(fit, **settings))

    def means(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The four means r(z, z') that the effects compare, with the share of people whose risk χ caps at 1."""
        return self._stacked(lambda fit: fit.means(**settings))

    def draws(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The effects, the four means and any paths in every draw, indexed by chain and draw."""
        return self._stacked(lambda fit: fit.draws(**settings))

    def assumption5(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The variance between people of the indirect effect, with and without Assumption 5, and its bounds."""
        return self._stacked(lambda fit: fit.assumption5(**settings))

    def assumption5_in_practice(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """Who gains and who loses the event, and the average indirect effect in a new group of people."""
        return self._stacked(lambda fit: fit.assumption5_in_practice(**settings))

    def sensitivity(self, **settings: Unpack[GridKeywords]) -> pd.DataFrame:
        """The effects over a grid. Here `chi` (or `delta`), `epsilon` and `rho` are lists of values."""
        return self._stacked(lambda fit: sensitivity.sensitivity_grid(fit, **settings))

    def tipping_points(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The hidden confounding, on each side of none, at which an interval gains or loses zero.

        `below` and `above` are values of `chi` or `delta`, or of `confounding` for several or unordered mediators. NaN
        means nowhere from `searched_from` to `searched_to`.
        """
        return self._stacked(lambda fit: sensitivity.tipping_points(fit, **settings))

    def missing_tipping_points(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The shift of each arm's missing outcomes at which an interval gains or loses zero; NaN for nowhere."""
        fits = [fit for fit in self.whole_fits if not fit.trial.outcome.seen.all()]
        return self._stacked(lambda fit: sensitivity.missing_tipping_points(fit, **settings), fits)

    def censoring_tipping_points(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The hazard ratio after censoring, in one arm, at which the total effect's interval gains or loses zero."""
        fits = [fit for fit in self.whole_fits if censored_early(fit.summarised(**settings).trial).any()]
        return self._stacked(lambda fit: sensitivity.censoring_tipping_points(fit, **settings), fits)

    def subgroups(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """The effects in each level of the subgroup column."""
        return self._stacked_levels(
            lambda levels: pd.concat(
                {fit.comparison.subgroup: fit.effects(**settings) for fit in levels}, names=["subgroup"]
            )
        )

    def subgroup_differences(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """Each level against each earlier one: a difference, or on a ratio scale a ratio."""
        return self._stacked_levels(lambda levels: subgroup_differences(levels, **settings))

    def flow(self) -> pd.DataFrame:
        """People randomised, with missing values and analysed, by arm; any clusters; any effective sample size."""
        return self._stacked(lambda fit: fit.flow().set_axis(["control", "active"], axis=1))

    def clusters(self) -> pd.DataFrame:
        """The clusters' number and sizes, with `icc_mediator` and `icc_outcome`, in each arm and in `both`."""
        return self._stacked(lambda fit: cluster_summary(fit.trial))

    def convergence(self) -> pd.DataFrame:
        """R-hat, bulk and tail ESS and Monte Carlo error of the five differences and the four means."""
        return self._stacked(lambda fit: fit.convergence.table)

    def missing_information(self, **settings: Unpack[SensitivityKeywords]) -> pd.DataFrame:
        """With imputed sets: each effect's fraction of missing information, and what having so few of them costs."""
        return self._stacked(lambda fit: fit.missing_information(**settings))

    def overlap(self) -> pd.DataFrame:
        """The share of each arm with no one of the other arm within `reach` on the mediator."""

        def table_of(fit: Fit) -> pd.DataFrame:
            found = {"unmatched": fit.overlap.unmatched, "reach": fit.overlap.reach, "flagged": fit.overlap.flagged}
            return pd.DataFrame(found, index=list(fit.trial.arm_names))

        return self._stacked(lambda fit: fit.by_mediator(table_of))

    def column_types(self) -> pd.DataFrame:
        """How each column was understood."""
        return self.plan.column_types()

    def with_settings(self, **settings: Unpack[NoRefitKeywords]) -> Self:
        """The same draws, with these sensitivity settings and words in its tables and exports.

        As in `with_settings(scale="risk_ratio", better="lower", labels={"bmi": "Body-mass index"})`. Each takes the
        place of the result's own, and `dpmed.analyze` describes them. This result is left as it is.
        """
        given: dict[str, Any] = dict(settings)
        if needs_refit := next((name for name in given if name in Spec.model_fields.keys() - NO_REFIT), None):
            raise InputError(f"Changing {needs_refit} needs a refit.", field=needs_refit, fix="Give it to analyze.")
        assumed = {name: given.pop(name) for name in Sensitivity.model_fields if name in given}
        spec = self.spec.replace(**dict(self.fits[0].settings(**assumed)), **given)
        check_all_apply(spec, self.plan.comparisons)
        return self.with_spec(checked_words(self.plan.table, self.plan.coded, spec, given))

    def with_spec(self, spec: Spec) -> Self:
        """Unchecked. The spec may differ only in settings that need no refit."""
        return replace(self, plan=self.plan.with_spec(spec), fits=tuple(fit.with_spec(spec) for fit in self.fits))
