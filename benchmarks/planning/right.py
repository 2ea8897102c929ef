"""Planned power against `dpmed.analyze`, the short run against the full one, and power where a link is null."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

import dpmed
from benchmarks.planning.apart import DESIGNS, terms_of
from dpmed.analysis.plan import make_plan
from dpmed.data.table import Table
from dpmed.planning.replicate import WARMUP, short_analysis

SMOOTHING = 0.5  # posterior SDs
EFFECTS = {"nie": "", "total": "_total"}


def _margins(name: str, number: int) -> list[list[float]]:
    """[effect, (full run, short run, width)]: how far each interval is clear of zero, in posterior SDs."""
    design = DESIGNS[name]
    data = design.trial(np.random.default_rng([number, *name.encode()]))
    settings = design.settings | {"as_is": list(data)}
    full = dpmed.analyze(data, threads=1, seed=2 * number, **settings).effects(diagnostics=False)
    short = short_analysis(make_plan(Table(data), dpmed.Spec(chains=1, warmup=WARMUP, seed=2 * number + 1, **settings)))
    found = []
    for effect in EFFECTS:
        row = full.loc[effect]
        both = (row["lower"], row["upper"]), short.get(effect, (np.nan, np.nan))
        found.append([*(max(lower, -upper) / row["sd"] for lower, upper in both), row["upper"] - row["lower"]])
    return found


def _with_error(values: np.ndarray) -> str:
    return f"{values.mean():+.4f} ± {values.std(ddof=1) / len(values) ** 0.5:.4f}"


def agreement(names: list[str], apart: int, planned: int, threads: int | None) -> pd.DataFrame:
    """The smoothed change counts an interval near zero in part, which leaves far less Monte Carlo error."""
    rows, changes = {}, {effect: [] for effect in EFFECTS}
    for name in names:
        design = DESIGNS[name]
        plan = dpmed.power(sizes=[design.size], replicates=planned, seed=1, threads=threads, **terms_of(design)).iloc[0]
        margins = np.array([_margins(name, number) for number in range(apart)])
        for at, (effect, suffix) in enumerate(EFFECTS.items()):
            (full, short), widths = np.nan_to_num(margins[:, at, :2].T, nan=-np.inf), margins[:, at, 2]
            power, change = (full > 0).mean(), 1.0 * (short > 0) - (full > 0)
            error = np.hypot(plan[f"mcse{suffix}"], (power * (1 - power) / apart) ** 0.5)
            changes[effect].append(change)
            rows[name, effect] = {
                "planned": f"{plan[f'power{suffix}']:.3f}",
                "apart": f"{power:.3f}",
                "errors apart": f"{(plan[f'power{suffix}'] - power) / error:+.1f}",
                "width ratio": f"{plan[f'width{suffix}'] / np.nanmean(widths):.3f}",
                "short run's change": _with_error(change),
                "smoothed": _with_error(ndtr(short / SMOOTHING) - ndtr(full / SMOOTHING)),
            }
    rows |= {("all", effect): {"short run's change": _with_error(np.ravel(each))} for effect, each in changes.items()}
    return pd.DataFrame.from_dict(rows, orient="index").fillna("")


def null_links(names: list[str], replicates: int, threads: int | None) -> pd.DataFrame:
    rows = {}
    for name in names:
        design = DESIGNS[name]
        nulls = {"effect_on_mediator": 0, "effect_on_outcome": int(design.kind != "numeric")}
        run = {"sizes": [design.size], "replicates": replicates, "seed": 2, "threads": threads}
        found = {term: dpmed.power(**run, **terms_of(design) | {term: null}).iloc[0] for term, null in nulls.items()}
        rows[name] = {f"no {term}": f"{row['power']:.3f} ± {row['mcse']:.3f}" for term, row in found.items()}
    return pd.DataFrame.from_dict(rows, orient="index")
