"""Random variates, each compiled once. Inlined wherever it is drawn, their code would slow the first run."""

from math import exp, log1p

import numpy as np

from dpmed.compiled import large_step

INVERTED_BELOW = 12  # successes expected


@large_step
def exponential(rng: np.random.Generator) -> float:
    return rng.standard_exponential()


@large_step
def normal(rng: np.random.Generator) -> float:
    return rng.standard_normal()


@large_step
def gamma(rng: np.random.Generator, shape: float) -> float:
    return rng.standard_gamma(shape)


@large_step
def binomial(rng: np.random.Generator, trials: int, chance: float) -> int:
    """By order statistics until few successes are expected, and then by inversion (Devroye, 1986, X.4)."""
    successes, sign = 0, 1
    while True:
        if chance > 0.5:
            successes, sign, chance = successes + sign * trials, -sign, 1 - chance
        if not trials * chance > INVERTED_BELOW:
            break
        rank = int(trials * chance) + 1
        below = gamma(rng, float(rank))
        split = below / (below + gamma(rng, trials + 1.0 - rank))
        if split < chance:
            successes, trials, chance = successes + sign * rank, trials - rank, (chance - split) / (1 - split)
        else:
            trials, chance = rank - 1, chance / split
    count, mass, odds = 0, exp(trials * log1p(-chance)), chance / (1 - chance)
    beyond = rng.random() - mass
    while beyond >= 0 and count < trials:
        count += 1
        mass *= odds * (trials + 1 - count) / count
        beyond -= mass
    return successes + sign * count
