"""The figure of what ρ and ε mean."""

from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.numbers import brief, percent
from dpmed.report.figures import parts
from dpmed.report.figures.model import (
    Figure,
    Image,
    Line,
    Panel,
    Text,
)
from dpmed.report.figures.parts import figure_of
from dpmed.sensitivity.copula import joint_shares

JOINT_BINS = 40


def joint(fit: Fit, **changes: Any) -> Figure:
    """The joint distribution of a person's mediator under the two arms, with the ±ε band."""
    trial, settings = fit.trial, fit.settings(**changes)
    if message := parts.without_one_scale(trial, "The joint distribution"):
        return figure_of([fit], "joint", "A person's mediator under the two arms", message=message)
    rho, epsilon = float(np.mean(fit.worlds.rho(settings))), float(np.mean(fit.worlds.epsilon(settings)))
    shares = joint_shares(fit.preview.posterior.shares.mean(axis=0), rho)
    edges, values = parts.equal_edges(trial.mediator, JOINT_BINS), trial.lattice.values
    member = parts.membership(np.digitize(values, edges[1:-1]), len(edges) - 1)
    binned = (member.T @ shares @ member).T
    moved = np.subtract.outer(values, values).T
    higher, lower = (shares[(sign * moved >= epsilon * (1 - 1e-9)) & (sign * moved > 0)].sum() for sign in (1, -1))
    ends = edges[[0, -1]]
    limits, inset = (float(ends[0]), float(ends[1])), 0.02 * np.ptp(ends)
    layers = (
        Image(np.sqrt(binned / binned.max()), limits, limits, "active"),
        Line(ends, ends + epsilon, "ink", f"Least change that counts (ε = {brief(epsilon)})", "dashed", thin=True),
        Line(ends, ends - epsilon, "ink", dash="dashed", thin=True),
        Text(
            ends[0] + inset,
            ends[1] - inset,
            f"Higher by that or more: {percent(higher)}",
            align="left",
            anchor="top",
            backed=True,
        ),
        Text(
            ends[1] - inset,
            ends[0] + inset,
            f"Lower by that or more: {percent(lower)}",
            align="right",
            anchor="bottom",
            backed=True,
        ),
    )
    x, y = (
        parts.mediator_axis(trial, limits, f"{trial.mediator.title} under {arm_name(trial, arm)}") for arm in (0, 1)
    )
    note = (
        f"Deeper colour means more people, at a correlation of ρ = {brief(rho)}. Hidden confounding acts on those "
        "outside the dashed lines. The data fix each margin, but not how the two are joined."
    )
    title = f"A person's {trial.mediator.label} under the two arms"
    return figure_of([fit], "joint", title, [Panel(layers, x, y)], note=note, height=3.2)
