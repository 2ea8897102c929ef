"""Imputed data sets, each fitted alone, as one sampler: a chain's draw d is of set d mod m."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.curves import on_grades
from dpmed.models.model import Model
from dpmed.models.posterior import Chain, Draws, Posterior, Sampler
from dpmed.models.sets import in_turn
from dpmed.spec import Spec


def _in_all(named: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: in_turn([each[name] for each in named]) for name in named[0] if all(name in each for each in named)}


@dataclass(frozen=True)
class _Regraded:
    """The chain of a set that lacks a grade which another has."""

    chain: Chain
    own: np.ndarray
    knots: np.ndarray

    def warm_up(self, sweeps: int) -> None:
        self.chain.warm_up(sweeps)

    def sample(self, sweeps: int) -> Draws:
        draws = self.chain.sample(sweeps)
        return draws._replace(arrays=on_grades(draws.arrays, self.own, self.knots))


class PooledChain:
    """It has a chain in each set, and `sample` takes whole rounds of them."""

    def __init__(self, chains: Sequence[Chain], warmup: int) -> None:
        self._chains, self._warmup, self._warmed = chains, warmup, 0

    def warm_up(self, sweeps: int) -> None:
        """One set after another, since a call costs more than a small trial's sweep."""
        end = self._warmed + sweeps
        while self._warmed < end:
            place, done = divmod(self._warmed, self._warmup)
            self._chains[place].warm_up(own := min(self._warmup - done, end - self._warmed))
            self._warmed += own

    def sample(self, sweeps: int) -> Draws:
        means, shares, outcomes, traces, arrays = zip(
            *(chain.sample(sweeps // len(self._chains)) for chain in self._chains), strict=True
        )
        return Draws(in_turn(means), in_turn(shares), in_turn(outcomes), _in_all(traces), _in_all(arrays))


class PooledSampler:
    def __init__(self, model: Model, trials: Sequence[Trial], spec: Spec, checkpoint: Callable[[], None]) -> None:
        self._trials, self._warmup, self._checkpoint = trials, model.warmup_under(spec, len(trials)), checkpoint
        self._samplers = []
        for trial in model.on_common_knots(trials):
            checkpoint()
            self._samplers.append(model.sampler(trial, spec, checkpoint))
        knots = [each.knots for each in self._samplers if each.knots is not None]
        self.knots = np.unique(np.concatenate(knots)) if knots else None
        self._shapes: list[dict[str, tuple[int, ...]]] = []  # of each set's own arrays, in one draw

    def _chain_of(self, sampler: Sampler, trial: Trial, rng: np.random.Generator) -> Chain:
        self._checkpoint()
        chain = sampler.chain(rng)
        if self.knots is None or sampler.knots is None or np.array_equal(self.knots, sampler.knots):
            return chain
        return _Regraded(chain, np.append(np.nanmin(trial.outcome.values), sampler.knots), self.knots)

    def chain(self, rng: np.random.Generator) -> Chain:
        chains = list(map(self._chain_of, self._samplers, self._trials, rng.spawn(len(self._trials))))
        self._shapes = self._shapes or [
            {name: array.shape[1:] for name, array in chain.sample(0).arrays.items()} for chain in chains
        ]
        return PooledChain(chains, self._warmup)

    def _completed_set(self, posterior: Posterior, place: int) -> Posterior:
        own, shapes = posterior.of_set(place), self._shapes[place]
        arrays = {name: array[:, *map(slice, shapes[name])] for name, array in own.arrays.items()}
        return self._samplers[place].completed(replace(own, arrays=arrays))

    def _omitted(self, each: Posterior, trial: Trial) -> np.ndarray:
        """For the first set's covariates. One that is constant in this set confounds nothing here."""
        own = dict(zip((one.name for one in trial.covariates), each.arrays.get("omitted", np.empty(0)).T, strict=True))
        none = np.zeros((len(trial.mediators), len(each)), np.float32)
        return np.array([own.get(covariate.name, none) for covariate in self._trials[0].covariates]).T

    def completed(self, posterior: Posterior) -> Posterior:
        """The mediators' residuals are those of the first set."""
        posterior = replace(posterior, sets=len(self._samplers), knots=self.knots)
        sets = [self._completed_set(posterior, place) for place in range(posterior.sets)]
        arrays, adjustments = dict(posterior.arrays), []
        for place, first in enumerate(sets[0].adjustments):
            explained = np.mean([each.adjustments[place].explained if each.adjustments else 0 for each in sets])
            adjustments.append(first._replace(explained=float(explained)))
        if adjustments:
            arrays["omitted"] = in_turn(list(map(self._omitted, sets, self._trials)))
        profiles = tuple(one for each in sets for one in each.profiles)
        return replace(posterior, arrays=arrays, adjustments=tuple(adjustments), profiles=profiles)
