"""A simulated heart-failure trial, whose outcome is the time to a first admission.

The marker is measured at day 90, by when some have been admitted or have left. Age affects both the marker and the
hazard, so it is a covariate. Follow-up ends with the trial, or when someone withdraws.
"""

import numpy as np
import pandas as pd

from dpmed.estimands.natural import contrast_draws
from dpmed.spec import Spec

MEASURED_AT = 90
ARMS = ("Placebo", "Drug")
LABELS = {
    "arm": "Treatment",
    "marker_fall": "Fall in NT-proBNP (%)",
    "days": "Days of follow-up",
    "admitted": "Admission",
    "age": "Age (years)",
    "sex": "Sex",
}
SPEC = Spec(
    treatment="arm",
    control=ARMS[0],
    mediator=("marker_fall",),
    mediator_time=MEASURED_AT,
    outcome_type="time_to_event",
    time="days",
    outcome="admitted",
    event="Yes",
    covariates=("age",),
)


def _age(rng: np.random.Generator, people: int) -> np.ndarray:
    return rng.normal(68, 9, people).clip(40, 90).round()


def _fall(rng: np.random.Generator, arm: np.ndarray | int, age: np.ndarray) -> np.ndarray:
    return rng.normal(5 + 20 * arm - 0.5 * (age - 68), 22).clip(-70, 90).round()


def _hazards(arm: np.ndarray | int, fall: np.ndarray, age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A day, before the marker is measured and after."""
    early = np.exp(-0.5 * arm + 0.03 * (age - 68)) / 800
    return early, 0.8 * early * np.exp(-0.018 * fall)


def simulate_trial(people: int = 1000, seed: int = 1) -> pd.DataFrame:
    """The defaults made the file that ships with dpmed."""
    rng = np.random.default_rng(seed)
    arm, age = rng.permutation(people) % 2, _age(rng, people)
    fall, endured = _fall(rng, arm, age), rng.exponential(size=people)
    early, late = _hazards(arm, fall, age)
    left_over = endured - early * MEASURED_AT
    admission = MEASURED_AT + left_over / np.where(left_over < 0, early, late)
    last_contact = np.minimum(rng.uniform(540, 900, people), rng.exponential(4000, people))
    days = np.ceil(np.minimum(admission, last_contact)).astype(int)
    measured = (admission > MEASURED_AT) & (days >= MEASURED_AT)
    return pd.DataFrame(
        {
            "participant": [f"SIM-{number:04}" for number in range(1, people + 1)],
            "arm": np.array(ARMS)[arm],
            "marker_fall": pd.Series(fall).where(measured).astype("Int64"),
            "days": days,
            "admitted": np.where(admission <= last_contact, "Yes", "No"),
            "age": age.astype(int),
            "sex": np.where(rng.random(people) < 0.35, "Female", "Male"),
        }
    )


def true_effects(horizon: float, people: int = 1_000_000) -> dict[str, float]:
    """The generator's effects on the risk by a day after the marker's, by simulation, to about 0.0003."""
    rng = np.random.default_rng(0)
    age, means = _age(rng, people), np.empty((2, 2))
    for mediator_arm in (0, 1):
        fall = _fall(rng, mediator_arm, age)
        for arm in (0, 1):
            early, late = _hazards(arm, fall, age)
            means[arm, mediator_arm] = -np.expm1(-early * MEASURED_AT - late * (horizon - MEASURED_AT)).mean()
    return {name: float(effect) for name, effect in contrast_draws(means).items()}
