"""Fitting many replicates of a design."""

from contextlib import suppress

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.designs import DESIGNS, NULL_CLUSTERS, simulate, truth
from benchmarks.validation.study import short_fit
from dpmed.analysis.fit import Fit
from dpmed.errors import InputError
from dpmed.estimands.controlled import Controlled
from dpmed.estimands.moderation import Along, Moderation
from dpmed.estimands.paths import PATHS
from dpmed.sensitivity.conditional import controlled_means, moderated_means

REPLICATES, NULL_REPLICATES = 400, 1000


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
    found = _draws(name, replicate)
    rows = []
    for effect, true in truth(name).items():
        draws = found.get(effect, np.full(2, np.nan))
        # These plotting positions leave 2.5% beyond each limit on average, however few the draws.
        lower, upper = np.quantile(draws, [0.025, 0.975], method="weibull")
        row = {"estimate": draws.mean(), "lower": lower, "upper": upper}
        rows.append({"design": name, "replicate": replicate, "effect": effect, "truth": true} | row)
    return rows


def fit_design(name: str, replicates: int | None = None) -> pd.DataFrame:
    replicates = replicates or (NULL_REPLICATES if name in NULL_CLUSTERS else REPLICATES)
    return pd.DataFrame(row for replicate in range(replicates) for row in fit_replicate(name, replicate))


def peer_estimates(rscript: str, name: str) -> pd.DataFrame:
    settings = DESIGNS[name].settings
    model = "cox" if "time" in settings else "negbin" if settings["outcome_type"] == "count" else "polr"
    trials = pd.concat(simulate(name, replicate).assign(replicate=replicate) for replicate in range(REPLICATES))
    return peers.endpoint_estimates(rscript, trials, model, settings.get("horizon", 0)).assign(design=name)


def unclustered_widths() -> pd.Series:
    """Of the total's interval where the clusters do nothing, analysed without them, in the first replicates."""
    settings = DESIGNS["uncorrelated"].settings | {"cluster": None, "as_is": ["clinic"]}
    totals = (
        short_fit(simulate("uncorrelated", each), settings, each).draws().total for each in range(REPLICATES // 4)
    )
    return pd.Series([np.ptp(np.quantile(draws, [0.025, 0.975], method="weibull")) for draws in totals])


def scores(estimates: pd.DataFrame) -> pd.DataFrame:
    """By design and effect. A refusal counts as a miss."""
    error, held = estimates.estimate - estimates.truth, estimates.truth.between(estimates.lower, estimates.upper)
    by = estimates.assign(bias=error, rmse=error**2, coverage=100 * held, width=estimates.upper - estimates.lower)
    by = by.assign(refused=estimates.estimate.isna()).groupby(["design", "effect"], sort=False)
    table = by[["truth", "bias", "rmse", "coverage", "width", "refused"]].mean()
    return table.assign(rmse=np.sqrt(table.rmse), replicates=by.size())
