"""Finding the slopes, bends and products of covariates that predict the mediator.

Whatever predicts the mediator can confound it, and a term that is shrunk or left out hands its effect on the outcome to
the mediator. So these terms get room in the outcome's predictor. The search never sees the outcome.
"""

import numpy as np
from scipy.special import chdtrc

SIGNIFICANCE = 0.01
MOST_PRODUCTS = 5


def predicts(columns: np.ndarray, residuals: np.ndarray) -> bool:
    """A score test of uncorrelated columns, [column, person], against the mediator's residuals (0 if unseen)."""
    seen = residuals != 0
    scores = (columns * residuals).sum(axis=1)
    variances = np.square(columns * seen).sum(axis=1) * np.square(residuals).sum() / max(seen.sum(), 1)
    return bool(len(columns) and variances.all() and chdtrc(len(columns), (scores**2 / variances).sum()) < SIGNIFICANCE)


def predictive_products(lines: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The standardised products of two `lines`, [line, person], that pass a robust score test, Bonferroni-corrected."""
    first, second = np.triu_indices(len(lines), 1)
    scores = (lines * residuals @ lines.T)[first, second]
    variances = (np.square(lines * residuals) @ np.square(lines).T)[first, second]
    p_values = chdtrc(1, scores**2 / np.maximum(variances, 1e-12)) * len(first)
    chosen = [pair for pair in np.argsort(p_values)[:MOST_PRODUCTS] if p_values[pair] < SIGNIFICANCE]
    products = lines[first[chosen]] * lines[second[chosen]]
    return (products - products.mean(axis=1, keepdims=True)) / np.maximum(products.std(axis=1, keepdims=True), 1e-9)
