"""Sampling a plan, as a generator that the QThread, the progress bar and the API all drive."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import Plan, check_draws
from dpmed.checks.convergence import Convergence, assess, clearly_short
from dpmed.data.comparisons import Comparison
from dpmed.errors import InputError
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws
from dpmed.estimands.paths import path_contrasts
from dpmed.models.driver import Chains
from dpmed.models.model import CHECKPOINTS
from dpmed.outcomes import Family

FEWEST_DRAWS = 4  # of each imputed set
USUAL_DRAWS = 1000


def _paths(comparison: Comparison, chains: Chains, family: Family | None = None) -> dict[str, np.ndarray]:
    means = chains.path_means(family)
    return {} if means is None else path_contrasts(comparison.trial, means)


@dataclass(frozen=True, eq=False)
class Step:
    """Its methods read the chains, so call them before asking for the next step."""

    comparison: Comparison
    chains: Chains
    family: Family  # which speaks of the mean that was asked for
    fraction: float  # of the work now foreseen; it drops back when convergence needs more draws
    seconds_left: float

    @property
    def draws(self) -> int:
        """A chain so far; 0 during the warm-up."""
        return self.chains.draws

    def traces(self) -> dict[str, np.ndarray]:
        """NIE, NDE, total, any paths and the model's own quantities, each [chain, draw]."""
        if not self.draws:
            return {}
        effects = contrast_draws(self.chains.means(self.family))
        paths = _paths(self.comparison, self.chains, self.family)
        through = {
            f"Through {each.label}": paths[each.name] for each in self.comparison.trial.listed_mediators if paths
        }
        return {name: effects[name] for name in USUAL_EFFECTS[::-1]} | through | self.chains.store.traces()


class Run:
    """Leave `steps` to stop, and call it again to go on. Going on gives the same draws as one longer run."""

    def __init__(self, plan: Plan, threads: int | None = None, give_up_at: int = CHECKPOINTS[-1]) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"The number of threads must be 1 or more, not {threads}.", field="threads")
        self.plan, self._threads, self._most_draws = (
            plan,
            threads,
            min(give_up_at, plan.most_draws),
        )
        self._chains: dict[Comparison, Chains] = {}
        self._assessed: dict[tuple[Comparison, int], Convergence] = {}
        self._complete = False

    @property
    def draws(self) -> int:
        """A chain, in the longest fit so far."""
        return max((chains.draws for chains in self._chains.values()), default=0)

    def _in_rounds(self, draws: int) -> int:
        """Rounded up, so that imputed sets count equally."""
        return self.plan.sets * max(-(-draws // self.plan.sets), FEWEST_DRAWS)

    def steps(self, draws: int | None = None) -> Iterator[Step]:
        """Sample as the spec says or, given `draws`, until every chain has that many."""
        if draws is not None:
            check_draws(self.plan, draws)
            self.plan = replace(self.plan, spec=self.plan.spec.replace(draws=max(draws, self.draws)))
        plan, spec = self.plan, self.plan.spec
        foreseen = dict.fromkeys(plan.comparisons, self._in_rounds(spec.draws or USUAL_DRAWS))
        self._complete = False
        # The clock starts after the first chunk, which may include compiling.
        began, sweeps_before = None, 0
        for comparison in plan.comparisons:
            if comparison not in self._chains:
                self._chains[comparison] = Chains(plan.model, comparison.trials, spec, comparison.stream, self._threads)
            chains, family = self._chains[comparison], plan.family.summarised(spec, comparison.trial)
            # Testing only at fixed lengths lets the seed alone decide where sampling ends.
            targets = [each for each in plan.model.checkpoints(comparison.trial) if each <= self._most_draws]
            for target in map(self._in_rounds, [spec.draws] if spec.draws else targets or [self._most_draws]):
                if target < chains.draws:
                    continue
                foreseen[comparison] = max(foreseen[comparison], target)
                for _ in chains.advance_to(target):
                    done = sum(each.sweeps for each in self._chains.values())
                    if began is None and done:
                        began, sweeps_before = perf_counter(), done
                    total = sum(foreseen.values()) + len(foreseen) * plan.warmup * plan.sets
                    pace = (
                        (perf_counter() - began) / (done - sweeps_before) if began and done > sweeps_before else np.nan
                    )
                    yield Step(comparison, chains, family, done / total, pace * (total - done))
                goes_on = spec.draws or clearly_short(chains.store.means(), plan.sets)
                if not goes_on and self._convergence(comparison).reached:
                    break
            foreseen[comparison] = chains.draws
        self._complete = True

    def _convergence(self, comparison: Comparison) -> Convergence:
        chains = self._chains[comparison]
        if (comparison, chains.draws) not in self._assessed:
            self._assessed[comparison, chains.draws] = assess(
                chains.store.means(), chains.sets, _paths(comparison, chains)
            )
        return self._assessed[comparison, chains.draws]

    def result(self) -> Fitted | None:
        """What has been drawn, or None if sampling was stopped before any draws were kept."""
        fits, explained = [], dict[object, float]()
        for comparison, chains in self._chains.items():
            if chains.draws < FEWEST_DRAWS * chains.sets:
                continue
            posterior = chains.posterior()
            # A subgroup takes its whole trial's R², and so the same ε and ρ.
            adjustments = tuple(
                own._replace(explained=explained.setdefault((comparison.key[:2], place), own.explained))
                for place, own in enumerate(posterior.adjustments)
            )
            posterior = replace(posterior, adjustments=adjustments)
            assessed = self._assessed.get((comparison, chains.draws))
            fits.append(Fit(comparison, self.plan.spec, posterior, self._complete, assessed))
        return Fitted(self.plan, tuple(fits)) if fits else None

    def finish(self, on_step: Callable[[Step], object] | None = None) -> Fitted:
        for step in self.steps():
            if on_step:
                on_step(step)
        result = self.result()
        assert result is not None
        return result
