"""How a trial's people fall into clusters."""

import numpy as np
import pandas as pd

from dpmed.data.clusters import intraclass_correlation
from dpmed.data.trial import Trial
from dpmed.errors import InputError


def cluster_summary(trial: Trial) -> pd.DataFrame:
    """Of the people analysed, unweighted. In one arm's column, a cluster that holds both has only that arm's people.

    An unordered mediator has the largest of its levels' correlations.
    """
    if trial.clusters is None:
        raise InputError("This analysis has no clusters.", field="cluster")
    outcomes, columns = trial.family.values(trial), {}
    for name, people in {"control": trial.arm == 0, "active": trial.arm == 1, "both": trial.arm >= 0}.items():
        codes, arm = trial.clusters.codes[people], trial.arm[people]
        sizes = np.unique(codes, return_counts=True)[1]
        columns[name] = {
            "clusters": len(sizes),
            "clusters_of_one": (sizes == 1).sum(),
            "mean_size": sizes.mean(),
            "median_size": np.median(sizes),
            "smallest_size": sizes.min(),
            "largest_size": sizes.max(),
            **{
                f"icc_mediator{f' {each.name}' * trial.several}": max(
                    intraclass_correlation(own[people], codes, arm) for own in each.components
                )
                for each in trial.listed_mediators
            },
            "icc_outcome": intraclass_correlation(outcomes[people], codes, arm),
        }
    return pd.DataFrame(columns)
