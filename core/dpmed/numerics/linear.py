"""Small loops, written so that they vectorise. Unsigned indices spare numba's test for negative ones."""

from math import sqrt

import numpy as np

from dpmed.compiled import step

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@step
def whole(constant: int) -> int:
    """As a plain integer. numba compiles a step anew for each literal that it is called with."""
    return constant + 0


@step
def between(start: int, end: int) -> range:
    return range(np.uint64(start), np.uint64(end))


@step
def dot(first: np.ndarray, second: np.ndarray, start: int, end: int) -> float:
    """In the precision of its arguments."""
    total = first.dtype.type(0)
    for index in between(start, end):
        total += first[index] * second[index]
    return total


@step
def total(values: np.ndarray, start: int, end: int) -> float:
    found = 0.0
    for index in between(start, end):
        found += values[index]
    return found


@step
def add_multiple(target: np.ndarray, factor: float, source: np.ndarray, start: int, end: int) -> None:
    multiple = target.dtype.type(factor)
    for index in between(start, end):
        target[index] += multiple * source[index]


@step
def clear(target: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] = 0


@step
def copy(target: np.ndarray, source: np.ndarray, start: int, end: int) -> None:
    for index in between(start, end):
        target[index] = source[index]


@step
def factorise(matrix: np.ndarray, size: int) -> None:
    """Overwrite the first `size` rows' lower triangle with its Cholesky factor, with reciprocals on the diagonal."""
    for column in range(size):
        own = matrix[column]
        # Rounding must not take the pivot of two identical columns below zero.
        reciprocal = 1 / sqrt(max(own[column] - dot(own, own, 0, column), 1e-13 * own[column]))
        own[column] = reciprocal
        for row in between(column + 1, size):
            matrix[row, column] = (matrix[row, column] - dot(matrix[row], own, 0, column)) * reciprocal


@step
def solve_lower(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    for row in range(size):
        vector[row] = (vector[row] - dot(factor[row], vector, 0, row)) * factor[row, row]


@step
def solve_upper(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    for row in range(size - 1, -1, -1):
        vector[row] *= factor[row, row]
        add_multiple(vector, -vector[row], factor[row], 0, row)


@step
def draw_normal(rng: np.random.Generator, precision: np.ndarray, vector: np.ndarray, size: int) -> None:
    """`vector` comes as the precision times the mean, and leaves as the draw. `precision` is left factorised."""
    factorise(precision, size)
    solve_lower(precision, vector, size)
    for row in range(size):
        vector[row] += rng.standard_normal()
    solve_upper(precision, vector, size)
