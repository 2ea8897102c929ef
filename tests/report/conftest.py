import numpy as np
import pytest

from tests.report.outcomes import COMPETING, COUNT, ORDINAL, TIME, followed_trial
from tests.trials import analyze, from_counts, scored_trial


@pytest.fixture(scope="session")
def binary():
    return analyze(scored_trial(400))


@pytest.fixture(scope="session")
def numeric():
    """With covariates, and missing values of every kind."""
    frame = scored_trial(300)
    for start, column in enumerate(("m", "amount", "age")):
        frame.loc[start::11, column] = np.nan
    return analyze(frame, outcome="amount", covariates=["age", "sex"])


@pytest.fixture(scope="session")
def several():
    """Two active arms, two mediators, a subgroup and dropouts, on too few draws."""
    frame = scored_trial(360, arms=3)
    frame.loc[::7, "y"] = np.nan
    return analyze(frame, control=0, mediator=["m", "other"], paths="separate", subgroup="sex", draws=40)


@pytest.fixture(scope="session")
def apart():
    """The arms share no mediator value, so only the total effect can be given."""
    return analyze(from_counts([(0, 0, 30, 6), (0, 1, 30, 9), (1, 8, 30, 18), (1, 9, 30, 24)]))


@pytest.fixture(scope="session")
def timed():
    frame = followed_trial()
    frame.loc[::13, "m"] = np.nan
    return analyze(frame, **TIME, covariates="age")


@pytest.fixture(scope="session")
def competing():
    return analyze(followed_trial(), **COMPETING, summary="rmst", horizon=123)


@pytest.fixture(scope="session")
def counted():
    return analyze(followed_trial(), **COUNT, covariates="age", scale="rate_ratio")


@pytest.fixture(scope="session")
def graded():
    frame = followed_trial()
    frame.loc[::13, "pain"] = np.nan
    return analyze(frame, **ORDINAL)
