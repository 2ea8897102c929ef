"""One comparison's posterior, and the tables that it gives."""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dpmed.analysis import cautions, over_sets
from dpmed.analysis.summary import NOT_INTERPRETABLE, UNFIT, WITHHELD, side_of_zero, summarise
from dpmed.analysis.words import same_words, worded
from dpmed.checks.convergence import Convergence, assess
from dpmed.checks.missing_information import missing_information
from dpmed.checks.overlap import Overlap, measure_overlap, worst_overlap
from dpmed.checks.predictive import Predictive, mediator_checks, outcome_checks
from dpmed.data.comparisons import Comparison
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.estimands.estimand import Estimand
from dpmed.estimands.links import LINKS, ORDERED_LINKS
from dpmed.estimands.natural import NATURAL, PROPORTION, contrast_draws, mean_draws
from dpmed.estimands.paths import PATH_DIFFERENCES, PATHS, beside, path_contrasts
from dpmed.models.curves import BY_PATH
from dpmed.models.posterior import Posterior
from dpmed.sensitivity.assumption5 import BetweenPeople, between_people
from dpmed.sensitivity.counterfactuals import Counterfactuals, View, refuse_without_one_scale
from dpmed.spec import Sensitivity, Spec
from dpmed.spec.sensitivity import SUMMARY_SETTINGS

PREVIEW_DRAWS = 400


class Fit:
    """Methods take any field of `Sensitivity` as a keyword. Those left out, or None, are as in the spec."""

    def __init__(
        self,
        comparison: Comparison,
        spec: Spec,
        posterior: Posterior,
        complete: bool = True,
        convergence: Convergence | None = None,
    ) -> None:
        assert spec.seed is not None
        self.comparison, self.spec, self.sampled, self.complete = comparison, spec, posterior, complete
        self._assessed = [convergence] if convergence else []  # shared with this fit's twins
        self.worlds = Counterfactuals(comparison.trials, posterior, spec.seed)
        self._last_between: tuple[object, BetweenPeople] | None = None  # two tables are made from it
        self.refits: dict[Hashable, Any] = {}  # comparison fits, kept once they have been asked for
        self._joint: Fit | None = None  # if this is one of its `along_each`, and so cannot confound the effects itself

    @cached_property
    def _view(self) -> View:
        return self.worlds.view(self.spec)

    @property
    def trial(self) -> Trial:
        """Its family speaks of the mean that the spec chooses, such as the risk by its horizon."""
        return self._view.trial

    @property
    def trials(self) -> list[Trial]:
        """`trial`, and then any other imputed sets."""
        return [self.trial, *(replace(each, family=self.trial.family) for each in self.comparison.trials[1:])]

    @property
    def randomised(self) -> Trial:
        """Before the choice about missing values."""
        return replace(self.comparison.randomised, family=self.trial.family)

    @property
    def posterior(self) -> Posterior:
        """Of that mean. `sampled` is of the family's usual one, on which convergence is judged."""
        return self._view.posterior

    @property
    def assessed(self) -> bool:
        return bool(self._assessed)

    @property
    def convergence(self) -> Convergence:
        """Found on first use, so that stopping a long run need not wait for it."""
        if not self._assessed:
            sampled, trial = self.sampled, self.comparison.trial
            paths = path_contrasts(trial, sampled.arrays[BY_PATH]) if trial.several else {}
            by_chain = {name: sampled.by_chain(draws) for name, draws in paths.items()}
            self._assessed.append(assess(sampled.means.reshape(sampled.chains, -1, 2, 2), sampled.sets, by_chain))
        return self._assessed[0]

    @cached_property
    def along_each(self) -> list["Fit"]:
        """A fit for each mediator, in the user's order, for what is about one: overlap, predictive checks and links.

        With several, its effects are still those of them all. With one, it is this fit.
        """
        trial, found = self.comparison.trial, []
        for each in trial.listed_mediators if trial.several else ():
            place, spec = trial.mediators.index(each), self.spec.model_copy(update={"fixed_at": ()})
            found.append(Fit(self.comparison.along(place), spec, self.sampled.along(trial, place), self.complete))
            found[-1]._assessed, found[-1]._joint = [self.convergence], self
        return found or [self]

    def by_mediator(self, table_of: Callable[["Fit"], pd.DataFrame]) -> pd.DataFrame:
        """A table of each of `along_each`, with the index level `mediator` if there are several."""
        tables = {each.trial.mediator.name: table_of(each) for each in self.along_each}
        return pd.concat(tables, names=["mediator"]) if self.trial.several else tables.popitem()[1]

    @cached_property
    def overlap(self) -> Overlap:
        """With several mediators, the worst of theirs in each arm."""
        if self.trial.several:
            return worst_overlap([each.overlap for each in self.along_each])
        adjustment = self.posterior.adjustment
        return measure_overlap(self.trial, adjustment and adjustment.residuals, self.worlds.residual_sd)

    @cached_property
    def mediator_checks(self) -> list[Predictive]:
        return over_sets.predictive(mediator_checks, self.trials, self.posterior, self.spec.seed or 0)

    @cached_property
    def outcome_checks(self) -> list[Predictive]:
        return over_sets.predictive(outcome_checks, self.trials, self.posterior, self.spec.seed or 0)

    @cached_property
    def preview(self) -> "Fit":
        """The same fit on few draws, quick enough to follow a slider. Never report its numbers."""
        return Fit(self.comparison, self.spec, self.sampled.thinned(PREVIEW_DRAWS), self.complete, self.convergence)

    @property
    def fit_to_report(self) -> bool:
        return self.complete and self.convergence.reached

    @property
    def warnings(self) -> list[str]:
        """What must be said wherever this fit's numbers appear."""
        overlaps = [warning for each in self.along_each for warning in cautions.poor_overlap(each)]
        return [*cautions.unfit(self), *overlaps, *self._unbalanced, *self._too_few_sets]

    @cached_property
    def _too_few_sets(self) -> list[str]:
        return self._joint._too_few_sets if self._joint else cautions.too_few_sets(self)

    def dropout_clause(self, arm: int) -> str:
        """Where it is why that arm's people are unmatched."""
        return ", because those who would match dropped out and have no outcome" * self.overlap.by_dropout[arm]

    @cached_property
    def _unbalanced(self) -> list[str]:
        return cautions.imbalance(self.comparison)

    def with_spec(self, spec: Spec) -> "Fit":
        """The same draws and memos under other settings that need no refit."""
        if not same_words(spec, self.spec):
            renamed = Fit(worded(self.comparison, spec), spec, self.sampled, self.complete)
            renamed._assessed, renamed.refits = self._assessed, self.refits
            if "overlap" in self.along_each[0].__dict__:  # which has no words, and is slow to find in a large trial
                for before, after in zip(self.along_each, renamed.along_each, strict=True):
                    after.overlap = before.overlap
            return renamed
        twin = copy(self)
        twin.spec = spec
        for memo in ("preview", "_too_few_sets"):
            twin.__dict__.pop(memo, None)
        if along := twin.__dict__.pop("along_each", None):
            own = spec.model_copy(update={"fixed_at": ()})
            twin.along_each = [twin] if len(along) == 1 else [each.with_spec(own) for each in along]
            for each in twin.along_each if len(along) > 1 else ():
                each._joint = twin
        if any(getattr(spec, name) != getattr(self.spec, name) for name in SUMMARY_SETTINGS):
            for memo in ("_view", "outcome_checks"):
                twin.__dict__.pop(memo, None)
        return twin

    def summarised(self, **changes: Any) -> "Fit":
        """The same draws, as they speak of the summary, horizon or threshold among these settings."""
        if not any(changes.get(name) is not None for name in SUMMARY_SETTINGS):
            return self
        settings = self.settings(**changes)
        return self.with_spec(self.spec.model_copy(update={name: getattr(settings, name) for name in SUMMARY_SETTINGS}))

    def flow(self) -> pd.DataFrame:
        return replace(self.comparison, trial=self.trial).flow()

    def settings(self, **changes: Any) -> Sensitivity:
        given = {name: value for name, value in changes.items() if value is not None}
        return Sensitivity.checked({name: getattr(self.spec, name) for name in Sensitivity.model_fields} | given)

    def flags(self, rows: Iterable[str], rests_on: str | None = None) -> dict[str, str]:
        """The flag of each row that has one. With `rests_on`, all the rows stand or fall with that effect."""
        withheld = self.overlap.withheld
        flags = {row: WITHHELD if (rests_on or row) in withheld else UNFIT for row in rows}
        return {row: flag for row, flag in flags.items() if flag == WITHHELD or not self.fit_to_report}

    def draws(self, **changes: Any) -> pd.DataFrame:
        """The effects, the four means and any paths in every draw, indexed by chain and draw. Withheld ones are NaN."""
        settings = self.settings(**changes)
        means, trial = self.worlds.means(settings), self.worlds.view(settings).trial
        posterior = self.worlds.with_paths(settings, means)
        shape = range(self.posterior.chains), range(self.posterior.draws_per_chain)
        index = pd.MultiIndex.from_product(shape, names=["chain", "draw"])
        joint = NATURAL.draws(trial, posterior, means, settings.scale) | mean_draws(means)
        paths = beside(PATHS.draws(trial, posterior, means, settings.scale), joint) if trial.several else {}
        withheld = self.overlap.withheld | set(paths if "nie" in self.overlap.withheld else ())
        table = pd.DataFrame(joint | paths, index=index)
        table[list(withheld & set(table))] = np.nan
        return table

    def estimates(self, estimand: Estimand, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        """A row for each of its quantities."""
        settings = self.settings(**changes)
        means, trial = self.worlds.means(settings), self.worlds.view(settings).trial
        draws = estimand.draws(trial, self.worlds.with_paths(settings, means), means, settings.scale)
        flags = dict.fromkeys(() if self.fit_to_report else draws, UNFIT)
        flags |= {row: WITHHELD for row in draws if self.overlap.withheld.intersection(estimand.stands_with(row))}
        if estimand is NATURAL and side_of_zero(means[:, 1, 1] - means[:, 0, 0], settings.level) == 0:
            flags.setdefault(PROPORTION, NOT_INTERPRETABLE)
        as_sampled = (
            estimand is NATURAL and settings.scale == "difference" and np.array_equal(means, self.sampled.means)
        )
        return summarise(
            draws,
            settings.level,
            flags,
            self.posterior.chains if diagnostics else None,
            by_median=estimand.by_median(settings.scale, draws),
            without_moments=estimand.without_moments,
            references=estimand.references(settings.scale, draws),
            diagnosed=self.convergence.table if self.assessed and as_sampled else None,
            sets=self.posterior.sets,
            index_names=estimand.index_names,
            benefit=trial.benefit * estimand.is_effect_of_treatment,
        )

    def effects(self, *, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        return self.estimates(NATURAL, diagnostics, **changes)

    def links(self, *, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        """These are as the data show them, whatever hidden confounding or shift the settings assume."""
        return self.estimates(LINKS, diagnostics, **changes)

    def mediator_links(self, *, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        return self.estimates(ORDERED_LINKS, diagnostics, **changes)

    def paths(self, *, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        return self.estimates(PATHS, diagnostics, **changes)

    def path_differences(self, *, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        if not self.trial.several:
            raise InputError("Only mediators that are analysed together can be compared.", field="paths")
        return self.estimates(PATH_DIFFERENCES, diagnostics, **changes)

    def means(self, **changes: Any) -> pd.DataFrame:
        """The four r(z, z'), with the share of people whose risk the tilt capped at 1."""
        settings = self.settings(**changes)
        means, capped = self.worlds.means_and_capped(settings)
        draws = mean_draws(means)
        return summarise(draws, settings.level, self.flags(draws)).assign(capped=[0, *capped.mean(axis=0), 0])

    def missing_information(self, **changes: Any) -> pd.DataFrame:
        """Of each difference, due to the values that were imputed beforehand. Withheld ones are NaN."""
        if (posterior := self.posterior).sets == 1:
            raise InputError("This analysis has no imputed sets.", field="imputation")
        settings = self.settings(**changes)
        draws = contrast_draws(self.worlds.means(settings))
        table = missing_information(draws, posterior.chains, posterior.sets, settings.level)
        table.loc[table.index.isin(self.overlap.withheld)] = np.nan
        return table.assign(sets=posterior.sets)

    def between_people(self, thetas: Iterable[float], **changes: Any) -> BetweenPeople:
        refuse_without_one_scale(self.trial, "The Assumption 5 comparison")
        if obstacle := self.summarised(**changes).trial.family.assumption5_obstacle:
            raise InputError(obstacle)
        settings, values, last = self.settings(**changes), list(thetas), self._last_between
        if last is None or last[0] != (settings, values):
            found = between_people(self.worlds, settings, np.array(values, dtype=float))
            last = self._last_between = (settings, values), found
        return last[1]

    def assumption5(self, *, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
        """The variance between people of the indirect effect, with and without Assumption 5."""
        settings = self.settings(**changes)
        people = self.between_people([settings.theta], **changes)
        rows = people.variances()
        chains = self.posterior.chains if diagnostics else None
        table = summarise(rows, settings.level, self.flags(rows, "nie"), chains, sets=self.posterior.sets)
        return table.drop(columns="probability_above").assign(tied_share=people.tied_share.mean())

    def assumption5_in_practice(self, **changes: Any) -> pd.DataFrame:
        """Who gains and who loses the event, and the average indirect effect in a new group of people."""
        settings = self.settings(**changes)
        size = settings.group_size or len(self.trial)
        people = self.between_people([settings.theta], **changes)
        cases = people.in_practice()
        rows = {f"{kind}_{case}": cases[case][kind] for kind in ("gain", "loss") for case in cases}
        rows |= {f"new_group_{case}": people.nie for case in cases}
        table = summarise(rows, settings.level, self.flags(rows, "nie"))
        for case, draws in cases.items():
            row = f"new_group_{case}"
            reach = ndtri((1 + settings.level) / 2) * np.sqrt(people.nie.var() + draws["variance"].mean() / size)
            table.loc[row, ["lower", "upper"]] = np.clip(table.loc[row, "mean"] + np.array([-reach, reach]), -1, 1)
        return table[["mean", "lower", "upper", "estimate", "flag"]].assign(group_size=size)
