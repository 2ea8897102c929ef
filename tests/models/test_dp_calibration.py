"""Simulation-based calibration: with the truth drawn from the prior, its rank among the draws must be uniform."""

import numpy as np
import pytest

from dpmed.data.lattice import integer_lattice, observed_lattice
from dpmed.models.dp.chain import DpChain
from dpmed.models.dp.kernels import kernel_probabilities, kernel_table
from dpmed.models.dp.state import count_people, make_schedule
from dpmed.spec import Spec

pytestmark = pytest.mark.slow

CELLS = 16
STICKS = 300
KEPT, THIN, WARMUP = 25, 8, 100
TOLERANCE = 4  # Monte Carlo errors

SPECS = {
    "percentile": Spec(k_range=(1, 8)),
    "poisson": Spec(preset="published", k_range=(1, 8)),
    "fixed base": Spec(control_base=(0.3, 0.5, 2, 5, 1), active_k_range=(3, 3), control_k_range=(2, 10)),
}


def kernel_for(prior):
    seen = np.repeat(np.arange(CELLS, dtype=float), np.resize([9, 1, 2, 1, 3], CELLS))
    lattice = integer_lattice(seen, 0, CELLS - 1) if prior.kernel == "poisson" else observed_lattice(seen)
    return kernel_probabilities(prior.kernel, lattice)


def draw_truth(rng, prior, kernel):
    """The model as it is defined, by plain stick-breaking: P(outcome, cell) in each arm, and the first K."""
    joint, concentrations = np.empty((2, 2, CELLS)), []
    for arm in (0, 1):
        risk = rng.random()
        for event in (0, 1):
            if event == 0 or not prior.shared_base:
                concentrations.append(rng.integers(prior.k_ranges[arm][0], prior.k_ranges[arm][1] + 1))
                learned = rng.random(), *prior.shape_limit * rng.beta(1, prior.shape_taper, 4)
                weight, *shapes = prior.bases[arm] or learned
            theta = np.where(rng.random(STICKS) < weight, rng.beta(*shapes[:2], STICKS), rng.beta(*shapes[2:], STICKS))
            sticks = rng.beta(1, concentrations[-1], STICKS)
            weights = sticks * np.append(1, np.cumprod(1 - sticks)[:-1])
            rows = kernel[np.minimum((theta * len(kernel)).astype(int), len(kernel) - 1)]
            joint[arm, event] = (risk if event else 1 - risk) * (weights @ rows) / weights.sum()
    return joint, concentrations[0]


def draw_counts(rng, joint, people):
    """Outcomes go missing by mediator in one arm, and mediators by outcome in the other."""
    event, cell = np.divmod(np.concatenate([rng.choice(2 * CELLS, people, p=each.ravel()) for each in joint]), CELLS)
    arm, luck = np.repeat([0, 1], people), rng.random(2 * people)
    outcome = np.where((arm == 1) & (luck < 0.6 * cell / CELLS), np.nan, event)
    return count_people(arm, np.where((arm == 0) & (luck < 0.3 * event), -1, cell), outcome, CELLS)


def features(shares, risks, counts):
    """Each [draw]. The log likelihood is the most sensitive to a sampler that misuses the data."""
    joint = np.stack([shares * (1 - risks), shares * risks], axis=2).reshape(len(shares), 4, CELLS)
    return {
        "nie": ((shares[:, 1] - shares[:, 0]) * risks[:, 1]).sum(axis=1),
        "control risk": (shares[:, 0] * risks[:, 0]).sum(axis=1),
        "mean cell": shares[:, 1] @ np.arange(CELLS),
        "roughness": np.square(shares[:, 0]).sum(axis=1),
        "log likelihood": (counts.complete * np.log(joint.clip(1e-30))).sum(axis=(1, 2)),
    }


def calibration_errors(spec, replicates, people=30, turns=1, spoil=lambda table: table):
    """For each feature, how many Monte Carlo errors the ranks' mean and variance lie from uniform."""
    rng, prior, ranks = np.random.default_rng(0), spec.dp_prior(), []
    kernel = kernel_for(prior)
    table = spoil(kernel_table(kernel))
    for _ in range(replicates):
        joint, concentration = draw_truth(rng, prior, kernel)
        counts, shares = draw_counts(rng, joint, people), joint.sum(axis=1)
        risks = np.divide(joint[:, 1], shares, out=np.full_like(shares, 0.5), where=shares > 0)
        truth = features(shares[np.newaxis], risks[np.newaxis], counts) | {"K": concentration}
        chain = DpChain(counts, make_schedule(counts, table.by_location, turns), table, prior, rng)
        chain.warm_up(WARMUP * turns)
        draws, kept = chain.sample(KEPT * THIN * turns), slice(None, None, THIN * turns)
        drawn = features(draws.shares[kept].astype(float), draws.outcomes[kept, :, 0].astype(float), counts)
        drawn["K"] = next(iter(draws.traces.values()))[kept]
        ranks.append([rng.integers((drawn[f] < truth[f]).sum(), (drawn[f] <= truth[f]).sum() + 1) for f in truth])
    centred, uniform = np.array(ranks) - KEPT / 2, np.arange(KEPT + 1) - KEPT / 2
    errors = {}
    for power, moment in ((1, "mean"), (2, "variance")):
        gaps = ((centred**power).mean(axis=0) - (uniform**power).mean()) / (uniform**power).std() * np.sqrt(replicates)
        errors |= {f"{moment} of {name}": abs(gap) for name, gap in zip(truth, gaps, strict=True)}
    return errors


@pytest.mark.parametrize(
    ("name", "people", "turns"),
    [("percentile", 30, 1), ("poisson", 30, 1), ("fixed base", 30, 2), ("percentile", 200, 1)],
)
def test_sampler_is_calibrated(name, people, turns):
    errors = calibration_errors(SPECS[name], 400, people, turns)
    assert max(errors.values()) < TOLERANCE, errors


@pytest.mark.parametrize("name", ["percentile", "poisson"])
def test_calibration_fails_when_atom_moves_misread_the_kernel(name):
    def shifted(table):
        return table._replace(log_by_cell=np.roll(table.log_by_cell.clip(-30), len(table.by_location) // 16, axis=1))

    assert max(calibration_errors(SPECS[name], 400, spoil=shifted).values()) > TOLERANCE
