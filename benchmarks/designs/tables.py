"""The study's tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from benchmarks.designs import DESIGNS, GROUPS, MEDIATOR_GROUPS, NULL_CLUSTERS, truth
from benchmarks.designs.study import REPLICATES, scores

LOWEST_COVERAGE = 92 - 200 * np.sqrt(0.92 * 0.08 / REPLICATES)  # two Monte Carlo errors below 92
TITLES = {"total": "Total", "nde": "NDE", "nie": "NIE"}


def _lowest(scored: pd.DataFrame) -> str:
    design, effect = scored.coverage.idxmin()
    return f"{scored.coverage.min():.1f} (`{design}`, {effect})"


def summary_table(scored: pd.DataFrame, groups: Mapping[str, Mapping]) -> pd.DataFrame:
    rows = []
    for title, names in groups.items():
        own = scored.loc[list(names)]
        effects = own.index.get_level_values("effect")
        row = {"Designs": f"{len(names)} {title}", "Every effect": f"{own.coverage.mean():.1f}"}
        row |= {name: f"{own.coverage[effects.str.endswith(effect)].mean():.1f}" for effect, name in TITLES.items()}
        below = (own.coverage < LOWEST_COVERAGE).sum()
        rows.append(row | {"Lowest": _lowest(own), f"Below {LOWEST_COVERAGE:.1f}": f"{below} of {len(own)}"})
    return pd.DataFrame(rows)


def each_design(scored: pd.DataFrame, names: list[str], peers: pd.DataFrame) -> pd.DataFrame:
    """Of the NIE or, where that cannot be recovered, a person's own part of it."""
    rows = []
    for name in names:
        own = scored.loc[name]
        nie, others = (
            own.loc["nie" if "nie" in own.index else "nie_individual"],
            own.drop(list(TITLES), errors="ignore"),
        )
        row = {
            "Design": f"`{name}`",
            "True NIE": f"{nie.truth:.3g}",
            "Bias": f"{nie.bias:+.2g}",
            "RMSE": f"{nie.rmse:.2g}",
        }
        if len(theirs := peers.estimate[peers.design == name]):
            row["Of the peer's"] = f"{nie.rmse / np.sqrt(((theirs - truth(name)['nie']) ** 2).mean()):.2f}"
        row |= {title: f"{own.coverage[effect]:.1f}" for effect, title in TITLES.items() if effect in own.index}
        span = f"{others.coverage.min():.1f} to {others.coverage.max():.1f}" if others.coverage.nunique() > 1 else None
        rows.append(
            row
            | {
                "Others": span or "".join(map("{:.1f}".format, others.coverage.unique())),
                "Refused": f"{100 * own.refused.max():.1f}",
            }
        )
    return pd.DataFrame(rows)


def null_table(estimates: pd.DataFrame) -> pd.DataFrame:
    """Per cent of trials whose interval leaves out zero."""
    own = estimates[estimates.design.isin(list(NULL_CLUSTERS))]
    found = 100 * ((own.lower > 0) | (own.upper < 0)).groupby([own.design, own.effect], sort=False).mean().unstack(
        sort=False
    )
    return (
        found.map("{:.1f}".format)
        .rename(index=lambda name: DESIGNS[name].clusters)
        .rename_axis("Clusters")
        .reset_index()
    )


def design_tables(estimates: pd.DataFrame, peers: pd.DataFrame, unclustered: pd.Series) -> dict[str, pd.DataFrame]:
    scored, clustered = scores(estimates), estimates.query("design == 'uncorrelated' and effect == 'total'")
    ratio = (clustered.upper - clustered.lower).iloc[: len(unclustered)].mean() / unclustered.mean()
    tables = {title: each_design(scored, list(names), peers) for title, names in GROUPS.items()}
    width = pd.DataFrame({"Clusters": [DESIGNS["uncorrelated"].clusters], "Times as wide": [f"{ratio:.2f}"]})
    return tables | {"summary": summary_table(scored, GROUPS), "null": null_table(estimates), "uncorrelated": width}


def mediator_tables(estimates: pd.DataFrame, peers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    scored = scores(estimates)
    tables = {title: each_design(scored, list(names), peers) for title, names in MEDIATOR_GROUPS.items()}
    return tables | {"summary of mediators": summary_table(scored, MEDIATOR_GROUPS)}
