from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dpmed.sensitivity.censoring import censored_early, mean_shift
from tests.trials import analyze, plan

HORIZON = 1.0
ROLES = {"outcome": "status", "event": "event", "time": "time", "mediator_time": 0, "horizon": HORIZON}


def lives(people, hazard_ratio, competing, seed=0):
    """Constant hazards, of which the event's is multiplied after censoring. Also each one's true event time."""
    rng, arm = np.random.default_rng(seed), np.arange(people) % 2
    rate, leaves = 0.8 - 0.3 * arm, rng.exponential(1.5, people).clip(max=2)
    event, other = rng.exponential(1 / rate), rng.exponential(2, people) if competing else np.full(people, np.inf)
    status = np.array(["event", "other", "censored"])[np.argmin([event, other, leaves], axis=0)]
    frame = pd.DataFrame({"arm": arm, "m": rng.normal(size=people), "status": status})
    true = np.where(event > leaves, leaves + (event - leaves) / hazard_ratio, event)
    return frame.assign(time=np.min([event, other, leaves], axis=0)), np.where(true < other, true, np.inf)


@pytest.mark.parametrize("competing", [(), ("other",)])
@pytest.mark.parametrize("summary", ["risk", "rmst"])
@pytest.mark.parametrize("hazard_ratio", [0.3, 3.0])
def test_the_shift_is_that_of_people_who_really_go_on_at_another_rate(hazard_ratio, summary, competing):
    (frame, true), (_, usual) = (lives(40_000, ratio, competing) for ratio in (hazard_ratio, 1.0))
    made = plan(frame, **ROLES, summary=summary, competing=competing)
    trial = made.comparisons[0].trial
    trial = replace(trial, family=trial.family.summarised(made.spec, trial))
    worth = (lambda times: 1.0 * (times <= HORIZON)) if summary == "risk" else (lambda times: times.clip(max=HORIZON))
    for arm in (0, 1):
        changes = (worth(true) - worth(usual))[frame.arm == arm]
        error = changes.std() / len(changes) ** 0.5
        assert abs(changes.mean()) > 10 * error
        assert mean_shift(trial, arm, hazard_ratio) == pytest.approx(changes.mean(), abs=4 * error)
        assert mean_shift(trial, arm, 1.0) == 0


def test_the_total_tips_when_the_better_arm_loses_those_at_risk():
    result = analyze(lives(1200, 1.0, ())[0], **ROLES, draws=200)
    points, upper = result.censoring_tipping_points(), result.effects().at["total", "upper"]
    assert upper < 0
    assert points.loc[("1", "total"), "above"] > 1 > points.loc[("0", "total"), "below"]
    assert mean_shift(result.fit().trial, 1, points.loc[("1", "total"), "above"]) == pytest.approx(-upper, abs=1e-3)
    assert (
        censored_early(result.fit().trial).sum()
        == result.plan.table.frame.eval("status == 'censored' and time < 1").sum()
    )
