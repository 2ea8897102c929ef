"""How the NIE's bias and coverage fall off as the arms' mediators move apart, which sets the overlap thresholds.

python -m benchmarks.overlap
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import dpmed
from dpmed.effects.estimands import contrast_draws

SIZES = (100, 400)
SHIFTS_IN_SDS = (0.5, 1.5, 2, 2.5, 3, 4)
REPLICATES = 100
SETTINGS = {"treatment": "z", "mediator": "m", "outcome": "y", "chains": 1, "warmup": 100, "draws": 300}


def treated_risk(mediator: np.ndarray) -> np.ndarray:
    return expit(-0.2 + 1.2 * np.tanh(mediator / 1.5))


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    population = rng.standard_normal(400_000)
    for people, shift in product(SIZES, SHIFTS_IN_SDS):
        truth = treated_risk(population + shift / 2).mean() - treated_risk(population - shift / 2).mean()
        for replicate in range(REPLICATES):
            arm = np.arange(people) % 2
            mediator = rng.normal((arm - 0.5) * shift)
            outcome = rng.random(people) < treated_risk(mediator) - 0.05 * (1 - arm)
            trial = pd.DataFrame({"z": arm, "m": mediator, "y": outcome})
            for model in ("dp", "regression"):
                fit = dpmed.analyze(trial, model=model, seed=replicate, **SETTINGS).fit()
                nie = contrast_draws(fit.posterior.means)["nie"]
                lower, upper = np.quantile(nie, [0.025, 0.975])
                rows.append((model, fit.overlap.unmatched[0], nie.mean() - truth, lower < truth < upper, upper - lower))
    table = pd.DataFrame(rows, columns=["model", "unmatched", "bias", "coverage", "width"])
    groups = table.groupby(["model", pd.cut(table.pop("unmatched"), [-1, 0.05, 0.25, 0.5, 1])])
    print(groups.mean().assign(trials=groups.size()).round(3))


if __name__ == "__main__":
    main()
