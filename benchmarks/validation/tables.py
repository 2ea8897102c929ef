"""The short tables of the page."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.designs import DESIGNS
from benchmarks.validation.cases import BLIND, FURTHER, KINDS, NULL, OVERLAP, REPLICATES, STANDARD
from benchmarks.validation.peer_answers import PEER_TITLES
from benchmarks.validation.scenarios import METHODS
from benchmarks.validation.scores import measures
from dpmed.checks.overlap import FLAG_ABOVE, WITHHOLD_ABOVE

LOWEST_COVERAGE = 92 - 200 * np.sqrt(0.92 * 0.08 / REPLICATES)  # two Monte Carlo errors below 92
LISTED_BELOW = 91
OTHER_MODELS = {"dp": "The article's model, default priors", "published": "The article's model, `published` priors"}


def _rows_of_summary(table: pd.DataFrame) -> pd.Series:
    """The row of the summary in which each of these counts."""
    return table.method.map(OTHER_MODELS).fillna(table.kind)


def _aimed_at(scored: pd.DataFrame) -> pd.DataFrame:
    return scored[scored.role.isin([STANDARD, FURTHER, BLIND]) & scored.method.isin(METHODS)]


def _mean_coverage(scored: pd.DataFrame) -> str:
    return f"{scored.coverage.mean():.1f} ({scored.design.nunique()})" if len(scored) else ""


def summary(scored: pd.DataFrame, beside: pd.DataFrame) -> pd.DataFrame:
    scored, usual, rows = _aimed_at(scored), beside[beside.peer != "dbarts"], []
    for title in (*KINDS, *OTHER_MODELS.values()):
        own, pairs = (each[_rows_of_summary(each) == title] for each in (scored, usual))
        rows.append(
            {
                "Trials": title,
                "Coverage, shaping designs": _mean_coverage(own[own.role != BLIND]),
                "Coverage, blind designs": _mean_coverage(own[own.role == BLIND]),
                "Lowest": f"{own.coverage.min():.1f}",
                "Peer": ", ".join(PEER_TITLES[each] for each in pairs.peer.unique()),
                "The peer's coverage": f"{pairs.peer_coverage.mean():.0f}",
                "RMSE ratio": f"{gmean(pairs.rmse_ratio):.2f}",
                "Width ratio": f"{gmean(pairs.width_ratio):.2f}",
            }
        )
    return pd.DataFrame(rows)


def by_effect(scored: pd.DataFrame) -> pd.DataFrame:
    """The coverage of each natural effect, on whichever mean."""
    scored, names = _aimed_at(scored), {"Total": "total", "NDE": "nde", "NIE": "nie"}
    return pd.DataFrame(
        {"Model": f"`{method}`"}
        | {title: f"{own.coverage[own.effect.str.endswith(name)].mean():.1f}" for title, name in names.items()}
        | {f"Below {LOWEST_COVERAGE:.1f}": f"{(own.coverage < LOWEST_COVERAGE).sum()} of {len(own)}"}
        for method, own in scored.groupby("method", sort=False)
    )


def lowest(scored: pd.DataFrame) -> pd.DataFrame:
    """Without the published preset, which is kept as it is."""
    low = _aimed_at(scored).query("coverage < @LISTED_BELOW and method != 'published'").sort_values("coverage")
    return pd.DataFrame(
        {
            "Design": f"`{row.design}`",
            "Part": row.role,
            "n": row.n,
            "Model": f"`{row.method}`",
            "Effect": row.effect,
            "Coverage": f"{row.coverage:.1f}",
            "Refused, %": f"{100 * row.refused / row.replicates:.1f}",
            "Bias in RMSEs": f"{row.bias / row.rmse:+.2f}",
        }
        for row in low.itertuples()
    )


def wins_and_losses(beside: pd.DataFrame) -> pd.DataFrame:
    beside = beside.assign(errors=np.log(beside.rmse_ratio) / beside.log_rmse_ratio_error)
    against = np.where(beside.peer == "dbarts", "BART", "Usual practice")
    return pd.DataFrame(
        {
            "Model": f"`{method}`",
            "Against": peer,
            "RMSE ratio": f"{gmean(own.rmse_ratio):.2f}",
            "Wins": (own.errors < -2).sum(),
            "Ties": own.errors.between(-2, 2).sum(),
            "Losses, with their ratios": "; ".join(
                f"`{row.design}` {row.n}: {row.rmse_ratio:.2f}" for row in own[own.errors > 2].itertuples()
            )
            or "none",
        }
        for (method, peer), own in beside.groupby(["method", against], sort=False)
    )


def overlap(fits: pd.DataFrame) -> pd.DataFrame:
    fits, edges = fits[(fits.role == OVERLAP) & (fits.effect == "nie")], [0, FLAG_ABOVE, 0.25, WITHHOLD_ABOVE, 1]
    labels = [f"{low:.0%} to {high:.0%}" for low, high in pairwise(edges)]
    groups = fits.groupby(["method", pd.cut(fits.unmatched, edges, labels=labels, include_lowest=True)])
    shown = {"Bias": "{bias:+.3f}", "RMSE": "{rmse:.3f}", "Coverage": "{coverage:.1f}", "Width": "{width:.2f}"}
    return pd.DataFrame(
        {"Model": f"`{method}`", "Unmatched": share, "Trials": len(own)}
        | {title: text.format(**measures(own)) for title, text in shown.items()}
        for (method, share), own in groups
    )


def false_findings(scored: pd.DataFrame) -> pd.DataFrame:
    null = scored[scored.role == NULL]
    missed = null.assign(found=100 - null.coverage - 100 * null.refused / null.replicates)
    table = missed.pivot_table("found", "design", "effect", sort=False).map("{:.1f}".format)
    return table.rename(index=lambda name: DESIGNS[name].clusters).rename_axis("Clusters").reset_index()


def precision_of_total(scored: pd.DataFrame) -> pd.DataFrame:
    """Beside a simpler analysis that is right for these trials."""
    totals = scored[scored.effect == "total"].set_index(["method", "design", "n"])
    rows = []
    for method, title in (("ancova", "ANCOVA"), ("unclustered", "No clusters")):
        for (design, n), theirs in totals.loc[method].iterrows():
            ours = totals.loc["regression", design, n]
            ratios = {"RMSE ratio": ours.rmse / theirs.rmse, "Width ratio": ours.width / theirs.width}
            rows.append({"Design": f"`{design}`", "n": n, "Beside": title} | {k: f"{v:.2f}" for k, v in ratios.items()})
    return pd.DataFrame(rows)
