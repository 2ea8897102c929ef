"""Running a model's chains side by side, a short chunk at a time."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from threading import Event
from time import perf_counter

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.curves import BY_PATH, CURVES, CURVES_BY_PATH, in_active_arm, summary_over, summed
from dpmed.models.model import Model
from dpmed.models.pooled import PooledSampler
from dpmed.models.posterior import Chain, Posterior, Sampler
from dpmed.models.store import DrawStore
from dpmed.outcomes import Family
from dpmed.spec import Spec

CHUNK_SECONDS = 0.03
LONGEST_WAIT = 0.05  # seconds, after which the caller has its turn although the work goes on
FIRST_CHUNK_CELLS = 200_000  # people times variables times sweeps
CHAIN_STREAMS = 0  # the first entry of a stream's key; effects use other values


def random_stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))


def _waiting_for(futures: list[Future]) -> Iterator[None]:
    while wait(futures, LONGEST_WAIT).not_done:
        yield
    for future in futures:
        future.result()


class Chains:
    """The draws so far, and the means to make more. Threads and chunk sizes never change the draws.

    All work is on other threads, so that a caller can stop promptly even in a long set-up or sweep.
    """

    store: DrawStore
    _sampler: Sampler

    def __init__(
        self, model: Model, trials: Sequence[Trial], spec: Spec, stream: int, threads: int | None = None
    ) -> None:
        """`trials` are one trial, or its imputed sets. Draws must then be asked for in whole rounds of them."""
        self._model, self._trials, self._spec, self._stream = model, trials, spec, stream
        self._trial = trial = trials[0]
        self.sets = len(trials)
        self._threads = min(threads or os.cpu_count() or 1, spec.chains)
        self._warmup = model.warmup_under(spec, self.sets) * self.sets
        self._chains: list[Chain] = []
        self._chunk = FIRST_CHUNK_CELLS // (len(trial) * (2 + len(trial.covariates))) + 1
        self._under_way: tuple[int, list[Future]] = (0, [])  # the sweeps that a caller who stopped left running
        self.sweeps = 0

    @property
    def draws(self) -> int:
        return max(self.sweeps - self._warmup, 0)

    def _set_up(self, given_up: Event) -> tuple[Sampler, list[Chain], DrawStore]:
        def checkpoint() -> None:
            if given_up.is_set():
                raise CancelledError

        spec, chains = self._spec, []
        assert spec.seed is not None
        sampler = (
            PooledSampler(self._model, self._trials, spec, checkpoint)
            if self.sets > 1
            else self._model.sampler(self._trial, spec, checkpoint)
        )
        for chain in range(spec.chains):
            checkpoint()
            chains.append(sampler.chain(random_stream(spec.seed, CHAIN_STREAMS, self._stream, chain)))
        return sampler, chains, DrawStore(spec.chains, chains[0].sample(0))

    def advance_to(self, draws: int) -> Iterator[None]:
        """Yields often, with all chains equally long. A caller stops by leaving the loop."""
        pool, given_up = ThreadPoolExecutor(self._threads, thread_name_prefix="dpmed-chain"), Event()
        try:
            if not self._chains:
                yield from _waiting_for([set_up := pool.submit(self._set_up, given_up)])
                self._sampler, self._chains, self.store = set_up.result()
            yield from self._finish_chunk()
            self.store.make_room(draws)
            while self.draws < draws:
                began, end = perf_counter(), self._warmup + (draws if self.sweeps >= self._warmup else 0)
                least = self.sets if self.sweeps >= self._warmup else 1
                sweeps = min(max(self._chunk // least, 1) * least, end - self.sweeps)
                self._under_way = sweeps, [pool.submit(self._advance, at, sweeps) for at in range(len(self._chains))]
                yield from self._finish_chunk()
                self._chunk = int(np.clip(sweeps * CHUNK_SECONDS / (perf_counter() - began), 1, 8 * self._chunk))
                yield
        finally:
            given_up.set()
            pool.shutdown(wait=False)

    def _finish_chunk(self) -> Iterator[None]:
        sweeps, futures = self._under_way
        yield from _waiting_for(futures)
        self.sweeps, self._under_way = self.sweeps + sweeps, (0, [])
        self.store.filled = self.draws

    def _advance(self, chain: int, sweeps: int) -> None:
        if self.sweeps < self._warmup:
            self._chains[chain].warm_up(sweeps)
        else:
            self.store.write(chain, self._chains[chain].sample(sweeps))

    def means(self, family: Family) -> np.ndarray:
        """r[chain, draw, z, z'] so far, of the mean that the family speaks of."""
        means, knots = self.store.means(), self._sampler.knots
        if knots is None or family == self._trial.family:
            return means
        curves = np.concatenate(list(self.store.array(CURVES)))
        return summed(summary_over(family, self._trials, knots, len(curves)), curves).reshape(means.shape)

    def path_means(self, family: Family | None = None) -> np.ndarray | None:
        """BY_PATH so far, as [chain, draw, ...], if there are several mediators. By default, of the usual mean."""
        if not self._trial.several:
            return None
        means, knots = self.store.array(BY_PATH), self._sampler.knots
        if knots is None or family in (None, self._trial.family):
            return means
        curves = np.concatenate(list(self.store.array(CURVES_BY_PATH)))
        summary = summary_over(family or self._trial.family, self._trials, knots, len(curves))
        return in_active_arm(summary, curves).reshape(means.shape)

    def posterior(self) -> Posterior:
        return self._sampler.completed(self.store.posterior())
