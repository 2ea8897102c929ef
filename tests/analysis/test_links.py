"""The treatment's effect on the mediator, and the mediator's on the outcome."""

import numpy as np
import pandas as pd
import pytest

from dpmed.report import figures
from dpmed.report.display import link_display
from dpmed.report.figures.model import Text
from dpmed.report.mediator_names import Component
from tests.trials import analyze, trial_t

TOLERANCE = 4  # Monte Carlo errors


def linear_trial(people=3000, bend=lambda m: 0.03 * m):
    rng = np.random.default_rng(0)
    arm, age = np.arange(people) % 2, rng.normal(size=people)
    m = 100 + 8 * arm + 12 * age + rng.normal(0, 10, people)
    return pd.DataFrame({"arm": arm, "m": m, "y": bend(m) + 0.5 * age + rng.normal(0, 0.5, people), "age": age})


def test_where_all_is_linear_they_are_least_squares_and_their_product_is_the_nie():
    frame = linear_trial()
    result = analyze(frame, covariates="age")
    links, nie = result.links(), result.effects().loc["nie"]
    active = frame[frame.arm == 1]
    first = np.linalg.lstsq(frame[["arm", "age"]].assign(one=1), frame.m)[0][0]
    second = np.linalg.lstsq(active[["m", "age"]].assign(one=1), active.y)[0][0]
    assert links.columns.equals(result.effects().columns)
    assert (abs(links["mean"] - [first, second]) < links["sd"]).all()
    assert abs(links["mean"].prod() - nie["mean"]) < nie["sd"] / 2


def test_a_curve_gives_its_average_slope_in_the_active_arm():
    frame = linear_trial(bend=lambda m: ((m - 100) / 20) ** 2)
    link = analyze(frame, covariates="age").links().loc["mediator_to_outcome"]
    truth = (2 * (frame.m[frame.arm == 1] - 100) / 400).mean()
    assert abs(link["mean"] - truth) < 3 * link["sd"] < truth / 3


@pytest.mark.parametrize("model", ["dp", "regression"])
def test_a_binary_mediator_gives_the_contrast_of_its_levels(model):
    result = analyze(pd.concat([trial_t()] * 20), model=model)
    links, nie = result.links(), result.effects().loc["nie"]
    assert (abs(links["mean"] - [0.3, 0.4]) < links["sd"] / 2).all()
    assert abs(links["mean"].prod() - nie["mean"]) < TOLERANCE * nie["mcse"]


def test_the_diagram_has_a_number_on_every_arrow():
    fit = analyze(linear_trial(300), covariates="age").fit()
    texts = [layer.text for layer in figures.diagram(fit).panels[0].layers if isinstance(layer, Text)]
    for link, row in fit.links().iterrows():
        shown = link_display(fit.trial, Component(fit.trial.mediator), link, row).text(row)
        assert any(all(part in text for part in shown.split(" (")) for text in texts)
