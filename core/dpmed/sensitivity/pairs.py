"""Sums over the joint distribution of (M0, M1) that Assumption 5 needs, by quasi-random pairs."""

from math import sqrt

import numpy as np

from dpmed.compiled import kernel, step
from dpmed.numerics.normal import normal_cdf, normal_quantile
from dpmed.sensitivity.copula import conditional_spread, fill_edges, fill_moves
from dpmed.sensitivity.tilt import ONE, tilted

GOLDEN = (sqrt(5) - 1) / 2
GUIDE_STEPS = 1024


@step
def fill_cells(
    edges: np.ndarray, rho: float, offsets: np.ndarray, guide: np.ndarray, control: np.ndarray, active: np.ndarray
) -> None:
    """The cells (j0, j1) of a shifted golden-ratio lattice of points, carried through the copula."""
    last, spread, cell = edges.shape[1] - 2, conditional_spread(rho), 0
    for entry in range(len(guide)):
        while cell < last and edges[1, cell + 1] <= entry / GUIDE_STEPS:
            cell += 1
        guide[entry] = cell
    cell, second = 0, offsets[1]
    for pair in range(len(control)):
        first = (pair + offsets[0]) / len(control)
        while cell < last and edges[0, cell + 1] <= first:
            cell += 1
        second += GOLDEN - (second >= 1 - GOLDEN)
        # Folding the coordinate makes the integrand periodic, which suits a lattice.
        joined = normal_cdf(rho * normal_quantile(first) + spread * normal_quantile(abs(2 * second - 1)))
        other = guide[int(joined * GUIDE_STEPS)]
        while other < last and edges[1, other + 1] <= joined:
            other += 1
        control[pair], active[pair] = cell, other


@step
def fill_sums(risks: np.ndarray, same: np.ndarray, thetas: np.ndarray, sums: np.ndarray, gains: np.ndarray) -> None:
    """From each pair's (p10, p11). Rows 2 and 3 of `risks` are scratch."""
    pairs = risks.shape[1]
    crossed, natural, spreads, slacks = risks[0], risks[1], risks[2], risks[3]
    apart, apart_tied, sharp, loose = 0.0, 0.0, 0.0, 0.0
    for pair in range(pairs):
        product = crossed[pair] * natural[pair]
        slacks[pair] = min(crossed[pair], natural[pair]) - product
        spreads[pair] = np.sqrt(product * (ONE - crossed[pair]) * (ONE - natural[pair]))
        apart += crossed[pair] + natural[pair] - product - product
        apart_tied += same[pair] * slacks[pair]
        sharp += slacks[pair]
        loose += np.sqrt(product) - product
    sums[0], sums[1] = apart / pairs, 2 * apart_tied / pairs
    sums[2], sums[3] = 2 * sharp / pairs, 2 * loose / pairs
    for index in range(len(thetas)):
        # In single precision, the sixth digit of these sums would depend on the processor's vector width.
        theta, everyone, untied = np.float32(thetas[index]), 0.0, 0.0
        for pair in range(pairs):
            extra = min(theta * spreads[pair], slacks[pair])
            everyone, untied = everyone + extra, untied + extra * (ONE - same[pair])
        gains[0, index], gains[1, index] = 2 * everyone / pairs, 2 * untied / pairs


@kernel
def pair_sums(
    shares: np.ndarray,
    outcomes: np.ndarray,
    values: np.ndarray,
    single: np.ndarray,
    assumed: np.ndarray,
    on_odds: bool,
    thetas: np.ndarray,
    pairs: int,
) -> tuple[np.ndarray, np.ndarray]:
    """`assumed` is [draw, (χ, ε, ρ, two uniform offsets)]. With `both` = p10·p11 unless said otherwise, returns

    - [draw, 5]: Σ P·(p10 + p11 − 2·both), the part of the sharp bound that is due to ties, the sharp bound, the
      Cauchy–Schwarz bound, and the tied share;
    - [draw, (all pairs, untied pairs), θ]: twice the gain in Σ P·both under each θ.
    """
    draws, _, cells = shares.shape
    sums, gains = np.empty((draws, 5)), np.empty((draws, 2, len(thetas)))
    edges, moves = np.empty((2, cells + 1)), np.empty((2, cells), np.int64)
    guide, chosen = np.empty(GUIDE_STEPS + 1, np.uint32), np.empty((2, pairs), np.uint32)
    risks = np.empty((5, pairs), np.float32)
    for draw in range(draws):
        if draw == 0 or assumed[draw, 1] != assumed[draw - 1, 1]:
            fill_moves(values, assumed[draw, 1], moves)
        for arm in range(2):
            fill_edges(shares[draw, arm], edges[arm])
        fill_cells(edges, assumed[draw, 2], assumed[draw, 3:], guide, chosen[0], chosen[1])
        chi, inverse, tied = np.float32(assumed[draw, 0]), np.float32(1 / assumed[draw, 0]), 0
        for pair in range(pairs):
            control, active = chosen[0, pair], chosen[1, pair]
            factor = inverse if active < moves[0, control] else ONE
            factor = chi if active >= moves[1, control] else factor
            risks[0, pair] = min(tilted(outcomes[draw, 1, 0, control], factor, on_odds), ONE)
            risks[1, pair] = min(outcomes[draw, 1, outcomes.shape[2] - 1, active], ONE)
            risks[4, pair] = control == active and single[control]
            tied += control == active
        fill_sums(risks, risks[4], thetas, sums[draw], gains[draw])
        sums[draw, 4] = tied / pairs
    return sums, gains
