"""Working through the draws a block at a time, so that nothing as large as they are is ever made."""

from collections.abc import Callable

import numpy as np

BLOCK_DRAWS = 256


def blocks(draws: int) -> list[slice]:
    return [slice(start, start + BLOCK_DRAWS) for start in range(0, max(draws, 1), BLOCK_DRAWS)]


def by_blocks(draws: int, find: Callable[[slice], np.ndarray]) -> np.ndarray:
    """[draw, ...], from what is found for each block."""
    return np.concatenate([find(block) for block in blocks(draws)])
