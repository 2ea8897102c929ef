"""Updates of K and of the Beta-mixture base G0, from the occupied atoms alone."""

from math import exp, expm1, lgamma, log, sqrt
from typing import Any

import numpy as np

from dpmed.compiled import step
from dpmed.models.dp.variates import exponential, gamma, normal

SHAPE_PROPOSALS = 3
CONCENTRATION_PROPOSALS = 2


@step
def concentration_log_density(process: Any, groups: np.ndarray, concentration: int) -> float:
    """K^occupied · Γ(K) / Γ(K + people) (Antoniak, 1974), over the groups that share K."""
    total = 0.0
    for group in range(process.first_group, process.end_group):
        total += groups[group].occupied * log(concentration)
        total += lgamma(float(concentration)) - lgamma(float(concentration + groups[group].people))
    return total


@step
def update_concentration(rng: np.random.Generator, process: Any, groups: np.ndarray) -> None:
    """Metropolis steps of a few integers up or down."""
    reach = max((process.highest_concentration - process.lowest_concentration) // 4, 1)
    current = concentration_log_density(process, groups, process.concentration)
    for _ in range(CONCENTRATION_PROPOSALS):
        distance = 1 + int(reach * rng.random() ** 2)
        proposal = process.concentration + (distance if rng.random() < 0.5 else -distance)
        if process.lowest_concentration <= proposal <= process.highest_concentration:
            proposed = concentration_log_density(process, groups, proposal)
            if current - proposed < exponential(rng):
                process.concentration, current = proposal, proposed


@step
def update_components(rng: np.random.Generator, process: Any, groups: np.ndarray, atoms: np.ndarray) -> None:
    """Draw which of the two Betas each occupied atom came from (Diebolt and Robert, 1994)."""
    alpha1, beta1 = process.shapes[0, 0], process.shapes[0, 1]
    alpha2, beta2 = process.shapes[1, 0], process.shapes[1, 1]
    prior_log_odds = log((1 - process.first_weight) / process.first_weight)
    offset = prior_log_odds + process.log_betas[0] - process.log_betas[1]
    for group in range(process.first_group, process.end_group):
        for index in range(groups[group].occupied):
            atom = atoms[group, index]
            log_odds = offset + (alpha2 - alpha1) * atom.logit - (alpha2 + beta2 - alpha1 - beta1) * atom.softplus
            atom.component = rng.random() * (1 + exp(log_odds)) >= 1


@step
def log_beta(alpha: float, beta: float) -> float:
    return lgamma(alpha) + lgamma(beta) - lgamma(alpha + beta)


@step
def prior_shape(rng: np.random.Generator, process: Any) -> float:
    return -process.shape_limit * expm1(-exponential(rng) / process.shape_taper)


@step
def update_shapes(rng: np.random.Generator, process: Any, groups: np.ndarray, atoms: np.ndarray, component: int) -> int:
    """Random-walk Metropolis steps on (log α, log β) of one Beta. Returns how many atoms it has."""
    members, log_theta, log_rest = 0, 0.0, 0.0
    for group in range(process.first_group, process.end_group):
        for index in range(groups[group].occupied):
            atom = atoms[group, index]
            member = atom.component == component
            members += member
            log_theta += member * (atom.logit - atom.softplus)
            log_rest -= member * atom.softplus
    alpha, beta, normaliser = process.shapes[component, 0], process.shapes[component, 1], process.log_betas[component]
    if members == 0:
        alpha, beta = prior_shape(rng, process), prior_shape(rng, process)
        normaliser = log_beta(alpha, beta)
    else:
        limit = process.shape_limit
        for _ in range(SHAPE_PROPOSALS):
            # The atoms fix the Beta's mean far better than its spread.
            together = 1.8 * normal(rng) / sqrt(members)
            apart = 0.5 * normal(rng) / sqrt(members)
            new_alpha, new_beta = alpha * exp(together + apart), beta * exp(together - apart)
            if new_alpha < limit and new_beta < limit:
                new_normaliser = log_beta(new_alpha, new_beta)
                headroom = (limit - new_alpha) * (limit - new_beta) / max((limit - alpha) * (limit - beta), 1e-300)
                prior = (process.shape_taper - 1) * log(headroom) + 2 * together
                likelihood = (new_alpha - alpha) * log_theta + (new_beta - beta) * log_rest
                if members * (new_normaliser - normaliser) - likelihood - prior < exponential(rng):
                    alpha, beta, normaliser = new_alpha, new_beta, new_normaliser
    process.shapes[component, 0], process.shapes[component, 1], process.log_betas[component] = alpha, beta, normaliser
    return members


@step
def update_base(rng: np.random.Generator, process: Any, groups: np.ndarray, atoms: np.ndarray) -> None:
    update_components(rng, process, groups, atoms)
    if process.shape_limit > 0:
        first, both = 0.0, 0.0
        for component in range(2):
            mass = gamma(rng, 1.0 + update_shapes(rng, process, groups, atoms, component))
            first += mass * (component == 0)
            both += mass
        process.first_weight = first / both
