"""Figures of a time to an event. Curves are read at evenly spaced times, so that no step dates one person's event."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.analysis.summary import interval
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws
from dpmed.models.curves import summed
from dpmed.numbers import level_text
from dpmed.outcomes.time_to_event.family import Censored, TimeToEvent
from dpmed.outcomes.time_to_event.incidence import incidence_by_arm
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.figures import parts
from dpmed.report.figures.memo import Found, remembered
from dpmed.report.figures.model import (
    EFFECT_ROLES,
    Axis,
    Band,
    Counts,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    Reference,
)
from dpmed.report.figures.parts import figure_of, placed, round_ticks
from dpmed.report.figures.worlds import mean_curves, worlds_note, worlds_of
from dpmed.report.names import EFFECTS
from dpmed.report.sensitivity_sentences import assumed
from dpmed.spec import Sensitivity

CURVE_TIMES, HORIZONS = 101, 25
NEEDS_TIMES = "This figure needs a time to an event."


def _at_any_horizon(find: Callable[[Fit, Sensitivity], Found], fit: Fit, settings: Sensitivity) -> Found:
    return remembered(fit, find, settings.model_copy(update={"horizon": None}), lambda: find(fit, settings))


def _family(fit: Fit) -> Censored:
    assert isinstance(fit.trial.family, Censored)
    return fit.trial.family


def _time_axis(fit: Fit, label: str) -> Axis:
    end = _family(fit).horizons(fit.trial)[1]
    return Axis(label, (-0.02 * end, 1.02 * end), round_ticks(end))


def _marks(family: Censored) -> list[Layer]:
    horizon = Reference("x", family.horizon, "ink", f"Horizon ({family.when(family.horizon)})", "dashed")
    measured = Reference("x", family.mediator_time, "muted", f"Mediator measured ({family.when(family.mediator_time)})")
    return [measured, horizon] if family.mediator_time > 0 else [horizon]


def _steps(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.repeat(times, 2)[1:], np.repeat(values, 2)[:-1]


def _risks(fit: Fit, settings: Sensitivity) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the risk by each as [time, z, z']."""
    trial, family, knots = fit.trial, _family(fit), fit.sampled.knots
    assert knots is not None
    times = np.union1d(np.linspace(0, family.horizons(trial)[1], CURVE_TIMES), [family.mediator_time])
    risk, curves = TimeToEvent(family.mediator_time), mean_curves(fit, settings)[np.newaxis]
    return times, np.array([summed(replace(risk, horizon=time).summary(trial, knots), curves)[0] for time in times])


def event_curves(fit: Fit, **changes: Any) -> Figure:
    """The risk in each world, over each arm's own estimate, with the numbers at risk."""
    if not isinstance(fit.trial.family, Censored):
        return figure_of([fit], "event_curves", "Risk through time", message=NEEDS_TIMES)
    fit = fit.summarised(**changes)
    trial, family, settings = fit.trial, _family(fit), fit.settings(**changes)
    assert trial.follow_up is not None
    (times, risks), arms, worlds = (
        _at_any_horizon(_risks, fit, settings),
        incidence_by_arm(trial),
        worlds_of(fit, settings),
    )
    estimator, risks = "weighted " * bool(trial.weights) + family.estimator(trial), 100 * risks
    seen = [100 * each.risk(times) for each in arms]
    top = 1.06 * max(np.max(seen), *(risks[:, *world.regime].max() for world in worlds))
    layers: list[Layer] = [
        Line(*_steps(times, each), "muted", estimator[0].upper() + estimator[1:], "solid", thin=True) for each in seen
    ]
    layers += [Line(times, risks[:, *world.regime], world.role, world.label) for world in worlds]
    x, kind = _time_axis(fit, trial.follow_up.title), "Cumulative incidence" if family.has_competing(trial) else "Risk"
    at_risk = (
        Counts(arm_name(trial, arm), tuple((at, f"{each.number_at_risk(at):,}") for at, _ in x.ticks or ()))
        for arm, each in enumerate(arms)
    )
    y = Axis(f"{kind} (%)", (-0.01 * top, top))
    panel = Panel((*layers, *_marks(family)), x, y, below=(Counts("Number at risk"), *at_risk))
    note = (
        f"Posterior means, over each arm's {estimator} estimate. The gap from control to the active arm with the "
        f"control's mediator{'s' * trial.several} is the direct effect, and the rest is the indirect one. "
        f"{worlds_note(fit, settings)}" + " The numbers at risk are unweighted." * bool(trial.weights)
    )
    return figure_of(
        [fit], "event_curves", f"{kind} of “{account_of(trial).name}” through time", [panel], note=note, height=3.1
    )


def _effects_at(fit: Fit, settings: Sensitivity, horizon: float) -> dict[str, np.ndarray]:
    """Each effect's estimate and limits, as in its table."""
    draws = contrast_draws(fit.worlds.means(settings.model_copy(update={"horizon": horizon})), settings.scale)
    stacked, centre = np.array(list(draws.values())), np.mean if settings.scale == "difference" else np.median
    return dict(zip(draws, np.vstack([centre(stacked, axis=1), interval(stacked, settings.level)]).T, strict=True))


def _effects_by_horizon(fit: Fit, settings: Sensitivity) -> dict[float, dict[str, np.ndarray]]:
    horizons = np.linspace(*_family(fit).horizons(fit.trial), HORIZONS)
    return {horizon: _effects_at(fit, settings, horizon) for horizon in map(float, np.unique(horizons))}


def effects_through_time(fit: Fit, effects: Sequence[str] = USUAL_EFFECTS[1:], **changes: Any) -> Figure:
    """The effects at every horizon that is allowed. Its one vertical `Reference` in ink is the horizon in use."""
    if not isinstance(fit.trial.family, Censored):
        return figure_of([fit], "effects_through_time", "Effects at each horizon", message=NEEDS_TIMES)
    fit = fit.summarised(**changes)
    trial, family, settings = fit.trial, _family(fit), fit.settings(**changes)
    assert trial.follow_up is not None
    title = f"Effects on the {family.estimate_title.lower()} at each horizon"
    if not (shown := [effect for effect in effects if effect not in fit.overlap.withheld]):
        return figure_of([fit], "effects_through_time", title, message=parts.WITHHELD_MESSAGE)
    everywhere, now = _at_any_horizon(_effects_by_horizon, fit, settings), _effects_at(fit, settings, family.horizon)
    found = everywhere | {family.horizon: now}
    horizons = np.array(sorted(found))
    layers: list[Layer] = [Reference("y", 0.0, dash="solid")]
    for effect in shown:
        role, (middle, lower, upper) = (
            EFFECT_ROLES[effect],
            placed(trial, [found[at][effect] for at in horizons], settings.scale).T,
        )
        layers += [Band(horizons, lower, upper, role), Line(horizons, middle, role, EFFECTS[effect])]
        layers.append(Points(np.array([family.horizon]), placed(trial, now[effect][:1], settings.scale), role))
    # The axis holds still as the horizon moves, and a ratio on the first few events does not stretch it.
    steady = list(everywhere.values())[0 if settings.scale == "difference" else len(everywhere) // 8 :]
    reach = placed(trial, [each[effect] for each in (*steady, now) for effect in shown], settings.scale)
    label = effect_display(trial, settings.scale).title
    y = parts.effect_axis(trial, settings.scale, reach, label)
    x = _time_axis(fit, f"Horizon: {trial.follow_up.title}")
    note = (
        f"Posterior {'means' if settings.scale == 'difference' else 'medians'} with pointwise "
        f"{level_text(settings.level)} credible intervals. {assumed(fit, settings)}"
    )
    panel = Panel((*layers, *_marks(family)), x, y)
    return figure_of([fit], "effects_through_time", title, [panel], note=note, height=2.5)
