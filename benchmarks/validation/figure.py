"""The page's figure: each standard design beside its usual peer."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from benchmarks.validation.cases import KINDS

OURS, THEIRS, RULE = "#005a9c", "#c05400", "#777777"


def draw(beside: pd.DataFrame, path: Path) -> None:
    pairs = beside[(beside.method == "regression") & (beside.peer != "dbarts")]
    pairs = pairs.sort_values("kind", key=lambda kinds: kinds.map(KINDS.index), kind="stable")
    headings = (pairs.kind != pairs.kind.shift()).to_numpy()
    rows = np.arange(len(pairs)) + 1.4 * headings.cumsum()
    figure = Figure((8.4, 8.2), layout="constrained")
    coverage, error, width = panels = figure.subplots(1, 3, sharey=True, width_ratios=(1.4, 1, 1))
    coverage.hlines(rows, pairs.peer_coverage, pairs.coverage, color="#cccccc", zorder=1)
    coverage.plot(pairs.peer_coverage, rows, "o", color=THEIRS, markerfacecolor="white", label="Peer", clip_on=False)
    coverage.plot(pairs.coverage, rows, "o", color=OURS, markersize=5, label="dpmed", clip_on=False)
    coverage.axvline(95, color=RULE, linewidth=0.8)
    coverage.set(title="Coverage of 95% intervals, %", xlim=(-2, 102), ylim=(rows[-1] + 1, 0))
    coverage.legend(loc="upper left", edgecolor=RULE, fontsize=9)
    reach = np.exp(2 * pairs.log_rmse_ratio_error)
    error.hlines(rows, pairs.rmse_ratio / reach, pairs.rmse_ratio * reach, color=OURS, linewidth=1)
    for panel, column, title in ((error, "rmse_ratio", "RMSE"), (width, "width_ratio", "Width")):
        panel.plot(pairs[column], rows, "o", color=OURS, markersize=5)
        panel.axvline(1, color=RULE, linewidth=0.8)
        panel.set(title=f"{title}, over the peer's", xscale="log")
        low, high = panel.get_xlim()
        ticks = [each for each in (0.1, 0.25, 0.5, 1, 2, 4) if low <= each <= high]
        panel.set_xticks(ticks, map("{:g}".format, ticks))
        panel.xaxis.set_minor_locator(NullLocator())
    names = [f"{design}, n = {n:,}" for design, n in zip(pairs.design, pairs.n, strict=True)]
    coverage.set_yticks([*rows, *(rows[headings] - 1)], [*names, *pairs.kind[headings]], fontsize=8.5)
    for label in coverage.get_yticklabels()[len(rows) :]:
        label.set_fontweight("bold")
    for panel in panels:
        panel.title.set_fontsize(10)
        panel.spines[["top", "right", "left"]].set_visible(False)
        panel.tick_params(left=False)
    figure.savefig(path, dpi=130)
