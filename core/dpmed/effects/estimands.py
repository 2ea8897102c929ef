"""The effects, draw by draw, from the four means r[..., z, z']."""

import numpy as np

from dpmed.spec.sensitivity import Scale

Mean = tuple[int, int]

CONTRASTS: dict[str, tuple[Mean, Mean]] = {
    "total": ((1, 1), (0, 0)),
    "nde": ((1, 0), (0, 0)),
    "nie": ((1, 1), (1, 0)),
    "nde_total": ((1, 1), (0, 1)),
    "nie_pure": ((0, 1), (0, 0)),
}
PROPORTION = "proportion_mediated"
MEANS: dict[str, Mean] = {"r00": (0, 0), "r10": (1, 0), "r01": (0, 1), "r11": (1, 1)}


def no_effect(scale: Scale) -> float:
    return 0.0 if scale == "difference" else 1.0


def mean_draws(means: np.ndarray) -> dict[str, np.ndarray]:
    return {name: means[..., arm, mediator_arm] for name, (arm, mediator_arm) in MEANS.items()}


def contrast_draws(means: np.ndarray, scale: Scale = "difference") -> dict[str, np.ndarray]:
    compare = np.subtract if scale == "difference" else np.divide
    if scale != "difference":
        # Draws are stored in single precision, in which a risk can round to exactly 0 or 1.
        means = np.clip(means, 1e-30, 1 - 1e-9)
        means = means / (1 - means) if scale == "odds_ratio" else means
    return {name: compare(means[..., *first], means[..., *second]) for name, (first, second) in CONTRASTS.items()}


def effect_draws(means: np.ndarray, scale: Scale = "difference") -> dict[str, np.ndarray]:
    """The proportion mediated is a share of the difference, whatever the scale of the other rows."""
    differences = contrast_draws(means)
    with np.errstate(divide="ignore", invalid="ignore"):
        return contrast_draws(means, scale) | {PROPORTION: differences["nie"] / differences["total"]}


def resting_on(mean: Mean) -> set[str]:
    """The rows that need this mean."""
    rows = {name for name, pair in CONTRASTS.items() if mean in pair}
    return rows | {name for name, own in MEANS.items() if own == mean} | ({PROPORTION} if "nie" in rows else set())
