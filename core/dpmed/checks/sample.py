"""A very large trial in miniature, on which a model that is fitted person by person can be tried quickly."""

import numpy as np

from dpmed.data.trial import Trial

FEWEST_PEOPLE = 20_000
# The sample's posterior SD is then at most 5 of the whole trial's, and its Monte Carlo error a sixth of one.
MOST_PEOPLE_FOR_EACH = 25
FEWEST_PEOPLE_FOR_EACH = 3


def sample_size(trial: Trial) -> int:
    """0 where a sample would save little, or would break up clusters or lose the people with large weights."""
    if trial.is_designed or len(trial) < FEWEST_PEOPLE_FOR_EACH * FEWEST_PEOPLE:
        return 0
    return max(FEWEST_PEOPLE, len(trial) // MOST_PEOPLE_FOR_EACH)


def systematic_sample(trial: Trial, size: int) -> Trial:
    """Evenly spaced by arm, outcome, mediators and follow-up, so that it differs far less than a random one would."""
    variables = (trial.treatment, trial.outcome, *trial.mediators, *filter(None, [trial.follow_up]))
    # Ties are broken at random, lest the order of the file matter, and alike for every seed.
    shuffled = np.random.default_rng(0).permutation(len(trial))
    order = shuffled[np.lexsort([each.values[shuffled] for each in reversed(variables)])]
    places = (2 * np.arange(size) + 1) * len(trial) // (2 * size)
    return trial.take(np.sort(order[places]))
