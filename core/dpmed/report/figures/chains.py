"""Figures of how the chains mixed."""

from collections.abc import Callable, Sequence
from itertools import cycle
from math import ceil

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.checks.convergence import within_sets
from dpmed.data.trial import Trial
from dpmed.estimands.natural import USUAL_EFFECTS, contrast_draws
from dpmed.estimands.paths import path_contrasts
from dpmed.models.curves import BY_PATH
from dpmed.report.display import effect_display
from dpmed.report.figures.model import CHAIN_ROLES, Axis, Dash, Figure, Layer, Line, Panel, Reference
from dpmed.report.figures.parts import TALLEST, figure_of, placed
from dpmed.report.names import EFFECTS

MOST_POINTS = 500
RANK_BINS = 20
LONGEST_LAG = 30
DASHES: tuple[Dash, ...] = ("solid", "dashed", "dashdot", "dotted")


def _effects(fit: Fit) -> dict[str, np.ndarray]:
    """Those that are not withheld, with each of several mediators' own."""
    trial, effects = fit.trial, contrast_draws(fit.posterior.means)
    shown = {name: effects[name] for name in USUAL_EFFECTS[::-1] if name not in fit.overlap.withheld}
    if trial.several and "nie" in shown:
        paths = path_contrasts(trial, fit.posterior.arrays[BY_PATH])
        shown |= {f"Through {name}": draws for name, draws in paths.items()}
    return shown


def quantities(fit: Fit) -> dict[str, np.ndarray]:
    """What can be plotted, as [chain, draw]: the effects, and the model's own quantities."""
    return {name: fit.posterior.by_chain(draws) for name, draws in (_effects(fit) | dict(fit.posterior.traces)).items()}


def as_shown(trial: Trial, name: str, draws: np.ndarray) -> tuple[str, np.ndarray, str]:
    """One of `quantities`: its title, its draws in the unit of the tables, and the label of their axis."""
    titles = EFFECTS | {f"Through {each.name}": f"Through {each.label}" for each in trial.mediators}
    if name not in EFFECTS and not name.startswith("Through "):
        return name, draws, ""
    return titles.get(name, name), placed(trial, draws, "difference"), effect_display(trial).title


def _by_chain(x: np.ndarray, lines: np.ndarray, dashes: Sequence[Dash] = DASHES) -> list[Layer]:
    labelled, styles = len(lines) <= len(CHAIN_ROLES), zip(cycle(CHAIN_ROLES), cycle(dashes))
    return [
        Line(x, line, role, f"Chain {chain}" if labelled else "", dash, thin=True)
        for chain, (line, (role, dash)) in enumerate(zip(lines, styles, strict=False), 1)
    ]


def _figure(
    fit: Fit,
    names: Sequence[str] | None,
    layers_of: Callable[[np.ndarray], list[Layer]],
    x: Axis,
    y: Axis | None,
    **words: str,
) -> Figure:
    """By default, of the effects, and with their own unit on the y axis."""
    found = quantities(fit)
    shown = (as_shown(fit.trial, name, found[name]) for name in names or _effects(fit) if name in found)
    panels = [Panel(tuple(layers_of(draws)), x, y or Axis(label), title) for title, draws, label in shown]
    columns = max(min(len(panels), 3), 1)
    height = min(0.3 + 1.6 * ceil(len(panels) / columns), TALLEST)
    return figure_of([fit], panels=panels, columns=columns, height=height, **words)


def traces(fit: Fit, names: Sequence[str] | None = None) -> Figure:
    every = ceil(fit.posterior.draws_per_chain / MOST_POINTS)
    x = np.arange(1, fit.posterior.draws_per_chain + 1)[::every]
    note = "Chains that have converged cover the same range, with no drift."
    note += f" One draw in {every} is shown." if every > 1 else ""
    note += " Effects are drawn as plain differences." * (fit.spec.scale != "difference")
    return _figure(
        fit,
        names,
        lambda draws: _by_chain(x, draws[:, ::every], ["solid"]),
        Axis("Draw"),
        None,
        name="traces",
        title="Traces of the chains",
        note=note,
    )


def ranks(fit: Fit, names: Sequence[str] | None = None) -> Figure:
    def layers_of(draws: np.ndarray) -> list[Layer]:
        # Ties are broken at random, or a whole-numbered quantity would rank by chain.
        order = np.lexsort([np.random.default_rng(0).random(draws.size), draws.ravel()])
        bins = (np.argsort(order) * RANK_BINS // draws.size).reshape(draws.shape)
        shares = np.array([100 * np.bincount(chain, minlength=RANK_BINS) / len(chain) for chain in bins])
        steps = np.repeat(np.linspace(0, 100, RANK_BINS + 1), 2)[1:-1]
        return [
            Reference("y", 0.0, "ink"),
            Reference("y", 100 / RANK_BINS, "muted", dash="solid"),
            *_by_chain(steps, np.repeat(shares, 2, axis=1)),
        ]

    note = f"Each chain's draws, ranked among all. Chains that have converged stay near {100 / RANK_BINS:.3g}%."
    return _figure(
        fit,
        names,
        layers_of,
        Axis("Rank among all draws (percentile)", (0, 100)),
        Axis("Draws of the chain (%)"),
        name="ranks",
        title="Rank plots",
        note=note,
    )


def autocorrelation(fit: Fit, names: Sequence[str] | None = None) -> Figure:
    lags = np.arange(min(LONGEST_LAG, fit.posterior.draws_per_chain - 1) + 1)

    def layers_of(draws: np.ndarray) -> list[Layer]:
        draws = within_sets(draws[np.newaxis], fit.posterior.sets)[0]
        centred = draws - draws.mean(axis=1, keepdims=True)
        sums = np.array([(centred[:, lag:] * centred[:, : -lag or None]).sum(axis=1) for lag in lags]).T
        return [Reference("y", 0.0, dash="solid"), *_by_chain(lags, sums / np.maximum(sums[:, :1], 1e-300))]

    note = "The sooner it falls to zero, the more each draw is worth."
    return _figure(
        fit,
        names,
        layers_of,
        Axis("Lag (draws)"),
        Axis("Correlation", (-0.3, 1.03)),
        name="autocorrelation",
        title="Autocorrelation of the draws",
        note=note,
    )
