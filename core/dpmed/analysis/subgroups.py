"""The effects in each level of a baseline variable, and the differences between levels."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.summary import WITHHELD, summarise
from dpmed.estimands.natural import CONTRASTS, NATURAL, contrast_draws, less, scale_in


def _contrast(later: Fit, earlier: Fit, changes: dict[str, Any]) -> pd.DataFrame:
    """Levels are fitted apart, so their draws are independent and are paired in order, and so by imputed set."""
    settings, pair = later.settings(**changes), (later, earlier)
    shared = min(fit.posterior.draws_per_chain for fit in pair)
    first, second = (
        contrast_draws(
            fit.worlds.means(settings).reshape(fit.posterior.chains, -1, 2, 2)[:, :shared],
            scale_in(fit.trial, settings.scale),
        )
        for fit in pair
    )
    flags = earlier.flags(CONTRASTS)
    flags |= {row: flag for row, flag in later.flags(CONTRASTS).items() if flags.get(row) != WITHHELD}
    return summarise(
        {name: less(first[name], second[name], settings.scale).ravel() for name in CONTRASTS},
        settings.level,
        flags,
        later.posterior.chains,
        by_median=NATURAL.by_median(settings.scale),
        references=NATURAL.references(settings.scale),
        sets=later.posterior.sets,
    )


def subgroup_differences(levels: Sequence[Fit], **changes: Any) -> pd.DataFrame:
    """Each level against each earlier one: a difference of differences, or a ratio of ratios."""
    tables = {
        (later.comparison.subgroup, earlier.comparison.subgroup): _contrast(later, earlier, changes)
        for earlier, later in combinations(levels, 2)
    }
    return pd.concat(tables, names=["subgroup", "against"])
