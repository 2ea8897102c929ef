"""Fitting simulated times, counts, grades, clusters, weights and several mediators."""

from contextlib import suppress

import numpy as np

from benchmarks.designs import DESIGNS, simulate, truth
from benchmarks.validation.scenarios import short_fit, summarised
from dpmed.analysis.fit import Fit
from dpmed.errors import InputError
from dpmed.estimands.controlled import Controlled
from dpmed.estimands.moderation import Along, Moderation
from dpmed.estimands.paths import PATHS
from dpmed.sensitivity.conditional import controlled_means, moderated_means


def _conditional_draws(fit: Fit, at: tuple[float, ...], fixed: dict[str, float]) -> dict[str, np.ndarray]:
    """At each value of the moderator, and with the mediators fixed. A lone mediator's own effect is the NIE."""
    trial, posterior, found = fit.trial, fit.posterior, dict[str, np.ndarray]()
    arguments = trial, posterior, posterior.means, "difference"
    if not trial.several and "nie" not in fit.overlap.withheld:
        found |= PATHS.draws(*arguments)
    if at:
        moderated = Moderation(
            along := Along([trial], np.array(at)), moderated_means(fit.worlds, fit.spec, along)
        ).draws(*arguments)
        found |= {f"{effect} at {value}": draws for (value, effect), draws in moderated.items()}
    if fixed:
        means = controlled_means(fit.worlds, fit.spec, [fixed[each.name] for each in trial.mediators])
        found["cde"] = Controlled(means).draws(*arguments)["cde"]
    return found


def _draws(name: str, replicate: int) -> dict[str, np.ndarray]:
    """Of each effect that is neither refused nor withheld."""
    design, found = DESIGNS[name], {}
    with suppress(InputError):
        fit = short_fit(simulate(name, replicate), design.settings, replicate)
        for prefix, settings in design.views.items():
            with suppress(InputError):
                draws = fit.draws(**settings).dropna(axis=1)
                found |= {prefix + row: draws[row].to_numpy() for row in draws}
        found |= _conditional_draws(fit, getattr(design, "at", ()), getattr(design, "fixed", {}))
    return found


def fit_replicate(name: str, replicate: int) -> list[dict]:
    """A row for each effect that is judged, which is empty if it is refused or withheld."""
    found = _draws(name, replicate)
    return [{"effect": effect} | (summarised(found[effect]) if effect in found else {}) for effect in truth(name)]


def fit_unclustered(name: str, replicate: int) -> list[dict]:
    settings = DESIGNS[name].settings | {"cluster": None, "as_is": ["clinic"]}
    total = short_fit(simulate(name, replicate), settings, replicate).draws().total
    return [{"effect": "total"} | summarised(total.to_numpy())]
