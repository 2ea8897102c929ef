"""One trial with a time to an event, a count and grades, and the settings that analyse each."""

import numpy as np

from tests.trials import scored_trial

GRADES = ["None", "Mild", "Moderate", "Severe"]
TIME = {"outcome": "died", "time": "days", "mediator_time": 14}
COMPETING = TIME | {"outcome": "reason", "event": "Relapse", "competing": ["Transplant"]}
COUNT = {"outcome": "attacks", "outcome_type": "count", "exposure": "years"}
ORDINAL = {"outcome": "pain", "outcome_type": "ordinal", "outcome_order": GRADES}


def followed_trial(people=400, arms=2):
    frame, rng = scored_trial(people, arms=arms), np.random.default_rng(5)
    predictor = 0.1 * (frame.m - 8) + 0.3 * frame.arm.clip(upper=1)
    event, censored = rng.exponential(150 * np.exp(-predictor)), rng.uniform(60, 400, people).clip(max=300)
    died, years = event <= censored, rng.uniform(0.5, 2, people).round(2)
    return frame.assign(
        days=np.ceil(np.minimum(event, censored)),
        died=died.astype(int),
        reason=np.where(died, rng.choice(["Relapse", "Transplant"], people, p=[0.7, 0.3]), "Alive"),
        years=years,
        attacks=rng.poisson(years * np.exp(predictor)),
        pain=np.take(GRADES, np.digitize(2 * predictor + rng.logistic(size=people), [-1, 0.5, 2])),
    )
