"""What the figures of a whole curve share, be it over times or grades: the three worlds that they compare."""

from typing import NamedTuple

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.estimands.estimand import Regime
from dpmed.models.curves import CURVES, CURVES_CONFOUNDED
from dpmed.report.figures.model import Role
from dpmed.report.figures.parts import wrapped
from dpmed.report.sensitivity_sentences import assumed, of_whole_curve, particular_settings
from dpmed.spec import Sensitivity


class World(NamedTuple):
    regime: Regime
    role: Role
    label: str


def worlds_of(fit: Fit, settings: Sensitivity) -> list[World]:
    """Control, active with the control's mediator unless that is withheld, and active."""
    control, active = (wrapped(arm_name(fit.trial, arm), 30, 1) for arm in (0, 1))
    without = f" (without {left_out})" if (left_out := particular_settings(fit.trial, settings)) else ""
    crossed = World((1, 0), "extra", f"{active}, with the control's mediator{'s' * fit.trial.several}{without}")
    shown = [crossed] * ("r10" not in fit.overlap.withheld)
    return [World((0, 0), "control", control), *shown, World((1, 1), "active", active)]


def mean_curves(fit: Fit, settings: Sensitivity) -> np.ndarray:
    """The posterior mean [knot, z, z'], with r(1,0) under the settings' correlation c."""
    arrays = fit.sampled.arrays
    curves = arrays[CURVES].mean(axis=0, dtype=float)
    if settings.confounding != 0:
        confounded = fit.worlds.view(settings).confounded
        shifts = confounded.gaps * fit.worlds.confounding_factors(settings)
        for knot, changes in enumerate(arrays[CURVES_CONFOUNDED].swapaxes(0, 1)):
            curves[knot, 1, 0] += confounded._replace(changes=changes).at(shifts.sum(axis=2))[:, 0].mean()
    return curves.clip(0, 1)


def worlds_note(fit: Fit, settings: Sensitivity) -> str:
    said = [assumed(fit, of_whole_curve(settings))]
    said += [f"Weighted by “{fit.trial.weights.label}”."] if fit.trial.weights else []
    if left_out := particular_settings(fit.trial, settings):
        said.append(f"Unlike the effects, this figure is drawn without {left_out}.")
    if "r10" in fit.overlap.withheld:
        said.append("The active arm with the control's mediator is withheld, since the arms overlap too little.")
    return " ".join(said)
