"""New atoms from G0, with their stick-breaking weights (Sethuraman, 1994).

They are drawn by rejection from a logistic envelope on the logit (Cheng, 1978), in batches, which vectorise.
"""

from math import exp, log, sqrt
from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.atoms import softplus_and_location
from dpmed.models.dp.elementary import vector_decay, vector_log
from dpmed.models.dp.state import BATCH


@step
def fit_envelopes(process: Any) -> None:
    """For the process's present G0. What is left of the batch was drawn from an earlier one, and is dropped."""
    batch, first, both = process.batch, 0.0, 0.0
    for component in range(2):
        alpha, beta = process.shapes[component, 0], process.shapes[component, 1]
        least, total = min(alpha, beta), alpha + beta
        scale = 1 / least if least <= 1 else sqrt((total - 2) / (2 * alpha * beta - total))
        mode = log(alpha / beta)
        peak = alpha * mode - total * log(total / beta)
        batch.mode[component], batch.scale[component], batch.log_peak[component] = mode, scale, peak
        area = abs(component - process.first_weight) * scale * exp(peak - process.log_betas[component])
        first, both = first + area * (component == 0), both + area
    batch.first_chance, batch.used = first / both, BATCH


@step
def propose_atoms(rng: np.random.Generator, process: Any, locations: int) -> None:
    """Fill the batch. A proposal's margin of acceptance is exponential, whatever its place, and so breaks its stick."""
    batch = process.batch
    for index in range(BATCH):
        batch.logit[index], batch.unbroken[index] = rng.random(), rng.random()
    chance, concentration = batch.first_chance, float(process.concentration)
    alphas, betas = (process.shapes[0, 0], process.shapes[1, 0]), (process.shapes[0, 1], process.shapes[1, 1])
    modes, scales = (batch.mode[0], batch.mode[1]), (batch.scale[0], batch.scale[1])
    peaks = batch.log_peak[0], batch.log_peak[1]
    for index in range(BATCH):
        quantile, uniform = batch.logit[index], batch.unbroken[index]
        # Once it has chosen the Beta, the second number is still uniform within that Beta's part.
        if uniform < chance:
            alpha, beta, mode, scale, peak = alphas[0], betas[0], modes[0], scales[0], peaks[0]
            uniform = (chance - uniform) / chance
        else:
            alpha, beta, mode, scale, peak = alphas[1], betas[1], modes[1], scales[1], peaks[1]
            uniform = (1 - uniform) / (1 - chance)
        logit = mode + scale * vector_log(quantile / (1 - quantile))
        softplus, batch.location[index] = softplus_and_location(logit, locations)
        margin = alpha * logit - (alpha + beta) * softplus - peak - vector_log(4 * quantile * (1 - quantile) * uniform)
        batch.logit[index], batch.softplus[index] = logit, softplus
        batch.unbroken[index] = vector_decay(max(margin, 0.0) / concentration)
    batch.used = 0


@step
def break_sticks(
    rng: np.random.Generator, atoms: np.ndarray, tally: Any, process: Any, depth: float, locations: int
) -> None:
    """Until `depth` is left. At a depth of 0 one last atom takes all that is left, so that the mean of G is exact."""
    batch, leftover, index, last = process.batch, tally.leftover, np.uint64(tally.atoms), depth == 0
    while leftover > depth and index < np.uint64(len(atoms) - 1 + last):
        if batch.used == BATCH:
            propose_atoms(rng, process, locations)
        atom, taken = atoms[index], np.uint64(batch.used)
        accepted = batch.unbroken[taken] < 1
        remainder = leftover * (1.0 - accepted if last else batch.unbroken[taken])
        atom.logit, atom.softplus, atom.location = batch.logit[taken], batch.softplus[taken], batch.location[taken]
        atom.weight, atom.people = leftover - remainder, 0
        leftover, index = remainder, index + np.uint64(accepted)
        batch.used += 1
    tally.leftover, tally.atoms = leftover, index
