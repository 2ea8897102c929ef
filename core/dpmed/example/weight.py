"""A simulated weight-maintenance trial, whose outcome is binary.

Age affects only the mediator, and baseline BMI only the outcome, so there is no confounding and both models apply.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from dpmed.estimands.natural import contrast_draws
from dpmed.spec import Spec

DAYS = 350
ARMS = ("Newsletter", "Coaching")
LABELS = {
    "arm": "Programme",
    "days_monitored": "Days of self-monitoring",
    "kept_weight_off": "Weight kept off",
    "age": "Age (years)",
    "sex": "Sex",
    "baseline_bmi": "Baseline BMI",
}
SPEC = Spec(
    treatment="arm",
    control=ARMS[0],
    mediator=("days_monitored",),
    bounds=(0, DAYS),
    outcome="kept_weight_off",
    event="Yes",
)


def _baseline(rng: np.random.Generator, people: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.normal(56, 9, people).clip(25, 80).round(), rng.normal(35, 4, people).clip(27, 50).round(1)


def _days(rng: np.random.Generator, arm: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Some never start, some lapse early, and coaching makes more people keep the habit."""
    keeps_habit = rng.random(len(arm)) < expit(-0.9 + 1.5 * arm + 0.03 * (age - 56))
    rate = np.where(keeps_habit, rng.beta(5, 1.6, len(arm)), rng.beta(1.1, 4, len(arm)))
    return np.where(rng.random(len(arm)) < 0.1 - 0.06 * arm, 0, rng.binomial(DAYS, rate))


def _risk(arm: np.ndarray | int, days: np.ndarray, bmi: np.ndarray) -> np.ndarray:
    return expit(-1.3 + 0.35 * arm + 2.4 * days / DAYS - 0.06 * (bmi - 35))


def simulate_trial(people: int = 400, seed: int = 2012) -> pd.DataFrame:
    """The defaults made the file that ships with dpmed."""
    rng = np.random.default_rng(seed)
    arm, (age, bmi) = rng.permutation(people) % 2, _baseline(rng, people)
    days = _days(rng, arm, age)
    return pd.DataFrame(
        {
            "participant": [f"SIM-{number:03}" for number in range(1, people + 1)],
            "arm": np.array(ARMS)[arm],
            "days_monitored": days,
            "kept_weight_off": np.where(rng.random(people) < _risk(arm, days, bmi), "Yes", "No"),
            "age": age.astype(int),
            "sex": np.where(rng.random(people) < 0.7, "Female", "Male"),
            "baseline_bmi": bmi,
        }
    )


def true_effects(people: int = 1_000_000) -> dict[str, float]:
    """The generator's effects as risk differences, by simulation, to about 0.0003."""
    rng = np.random.default_rng(0)
    age, bmi = _baseline(rng, people)
    days = [_days(rng, np.full(people, arm), age) for arm in (0, 1)]
    means = np.array([[_risk(arm, each, bmi).mean() for each in days] for arm in (0, 1)])
    return {name: float(effect) for name, effect in contrast_draws(means).items()}
