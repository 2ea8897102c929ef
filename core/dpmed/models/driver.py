"""Running a model's chains side by side, a short chunk at a time."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from time import perf_counter
from typing import Literal

import numpy as np

from dpmed.data.trial import Trial
from dpmed.models.posterior import Chain, Draws, Posterior, arm_means
from dpmed.spec import Spec

Model = Literal["dp", "regression"]

CHUNK_SECONDS = 0.03
CHAIN_STREAMS = 0  # the first entry of a stream's key; effects use other values


def random_stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))


def chain_maker(model: Model, trial: Trial, spec: Spec) -> Callable[[np.random.Generator], Chain]:
    """Imports only the model in use."""
    return import_module(f"dpmed.models.{model}.chain").chain_maker(trial, spec)


class Chains:
    """The draws so far, and the means to make more. Threads and chunk sizes never change the draws."""

    def __init__(self, model: Model, trial: Trial, spec: Spec, stream: int, threads: int | None = None) -> None:
        assert spec.seed is not None
        make = chain_maker(model, trial, spec)
        self._chains = [make(random_stream(spec.seed, CHAIN_STREAMS, stream, chain)) for chain in range(spec.chains)]
        self._blocks: list[list[Draws]] = [[] for _ in self._chains]
        self._means: list[np.ndarray] = []
        self._threads = min(threads or os.cpu_count() or 1, spec.chains)
        self._warmup = spec.warmup
        self._chunk = 1
        self.sweeps = 0

    @property
    def draws(self) -> int:
        return max(self.sweeps - self._warmup, 0)

    def advance_to(self, draws: int) -> Iterator[None]:
        """Yields after each chunk, with all chains equally long. A caller stops by leaving the loop."""
        with ThreadPoolExecutor(self._threads, thread_name_prefix="dpmed-chain") as pool:
            while self.draws < draws:
                began = perf_counter()
                if self.sweeps < self._warmup:
                    sweeps = min(self._chunk, self._warmup - self.sweeps)
                    list(pool.map(lambda chain, count: chain.warm_up(count), *self._each(sweeps)))
                else:
                    sweeps = min(self._chunk, draws - self.draws)
                    blocks, means = zip(*pool.map(_sample, *self._each(sweeps)), strict=True)
                    for kept, block in zip(self._blocks, blocks, strict=True):
                        kept.append(block)
                    self._means.append(np.stack(means))
                self.sweeps += sweeps
                self._chunk = int(np.clip(sweeps * CHUNK_SECONDS / (perf_counter() - began), 1, 8 * self._chunk))
                yield

    def _each(self, sweeps: int) -> tuple[list[Chain], list[int]]:
        return self._chains, [sweeps] * len(self._chains)

    def means(self) -> np.ndarray:
        """r[chain, draw, z, z'] so far."""
        self._means = [np.concatenate(self._means, axis=1)]
        return self._means[0]

    def traces(self) -> dict[str, np.ndarray]:
        """The model's own quantities so far, each [chain, draw]."""
        return {
            name: np.stack([np.concatenate([block.traces[name] for block in blocks]) for blocks in self._blocks])
            for name in self._blocks[0][0].traces
        }

    def posterior(self) -> Posterior:
        posterior = Posterior.join(self._blocks)
        # Keep views of the joined draws, and not a second copy of them.
        self._blocks = [[draws] for draws in posterior.split()]
        return posterior


def _sample(chain: Chain, sweeps: int) -> tuple[Draws, np.ndarray]:
    draws = chain.sample(sweeps)
    return draws, arm_means(draws.shares, draws.outcomes)
