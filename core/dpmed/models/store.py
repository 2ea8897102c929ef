"""Keeping the chains' draws as they come, in the layout that a posterior needs."""

from collections.abc import Callable

import numpy as np

from dpmed.models.posterior import Draws, Posterior


def _mapped(change: Callable[[np.ndarray], np.ndarray], draws: Draws) -> Draws:
    traces, arrays = ({name: change(array) for name, array in named.items()} for named in (draws.traces, draws.arrays))
    return Draws(change(draws.means), change(draws.shares), change(draws.outcomes), traces, arrays)


def _flat(draws: Draws) -> list[np.ndarray]:
    return [draws.means, draws.shares, draws.outcomes, *draws.traces.values(), *draws.arrays.values()]


class DrawStore:
    """Each array is [chain, draw, ...]. A draw is written once, so views of those so far never change."""

    def __init__(self, chains: int, empty: Draws) -> None:
        self._draws = _mapped(lambda array: np.stack([array] * chains), empty)
        self.filled = 0  # draws that every chain has

    def make_room(self, draws: int) -> None:
        """A run that fills its room then needs no second copy of its draws."""

        def grown(array: np.ndarray) -> np.ndarray:
            larger = np.empty((len(array), draws, *array.shape[2:]), array.dtype)
            larger[:, : self.filled] = array[:, : self.filled]
            return larger

        if draws > self._draws.means.shape[1]:
            self._draws = _mapped(grown, self._draws)

    def write(self, chain: int, draws: Draws) -> None:
        """After the `filled` ones. Each chain may be written from its own thread."""
        for kept, new in zip(_flat(self._draws), _flat(draws), strict=True):
            kept[chain, self.filled : self.filled + len(new)] = new

    def means(self) -> np.ndarray:
        """r[chain, draw, z, z']."""
        return self._draws.means[:, : self.filled]

    def array(self, name: str) -> np.ndarray:
        return self._draws.arrays[name][:, : self.filled]

    def traces(self) -> dict[str, np.ndarray]:
        """The model's own quantities, each [chain, draw]."""
        return {name: trace[:, : self.filled] for name, trace in self._draws.traces.items()}

    def posterior(self) -> Posterior:
        def joined(array: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(array[:, : self.filled]).reshape(len(array) * self.filled, *array.shape[2:])

        return Posterior(**_mapped(joined, self._draws)._asdict(), chains=len(self._draws.means))
