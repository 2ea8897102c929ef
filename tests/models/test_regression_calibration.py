"""Simulation-based calibration: with the truth drawn from the prior, its rank among the draws must be uniform.

The whole joint model is drawn: an incomplete covariate, the mediator and the outcome. Some of each are then hidden.
Its errors are normal, with one variance in each arm. A sampler that learns their shape, as it does when it is run, must
still be calibrated in the models; in the hidden values it is then rightly less sure than the truth's prior.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from dpmed.models.regression.chain import RegressionChain
from dpmed.models.regression.residuals import VARIANCE_DEGREES
from dpmed.models.regression.state import completed
from tests.trials import plan

pytestmark = pytest.mark.slow

PEOPLE = 100
REPLICATES = 200
KEPT, WARMUP_IN_THINNINGS = 15, 8
THIN = {"binary": 36, "numeric": 12}  # ranks need nearly independent draws, and a probit's mix slowly
TOLERANCE = 4  # Monte Carlo errors
OUTCOMES = {"binary": lambda rng: rng.integers(2, size=PEOPLE), "numeric": lambda rng: rng.normal(size=PEOPLE)}


@cache
def sampler_for(family):
    """Its columns, grids and missing places are kept, and its values replaced. Each variable loses a fifth."""
    rng = np.random.default_rng(0)
    arm, age, site = (
        np.arange(PEOPLE) % 2,
        rng.normal(size=PEOPLE),
        np.array(list("abcdefghijkl"))[np.arange(PEOPLE) // 2 % 12],
    )
    frame = pd.DataFrame({"m": rng.normal(0.4 * arm + age), "y": OUTCOMES[family](rng), "age": age})
    frame = frame.mask(rng.random(frame.shape) < 0.2).assign(arm=arm, site=site)
    made = plan(frame, covariates=["age", "site"], effect_scale=0.4, covariate_scale=0.3)
    return made.model.sampler(made.comparisons[0].trial, made.spec, lambda: None)


def draw_predictors(rng, design, people, model):
    """From the priors as they are defined: the slopes, and everyone's predictor under each arm."""
    blocks = design.blocks[model["first_block"] : model["end_block"]]
    scales = np.where(blocks["learned"], rng.exponential(blocks["prior"]), blocks["prior"])
    coefficients = rng.normal(0, np.repeat(scales, blocks["end"] - blocks["first"]))
    loadings, slopes = (
        design.loadings[model["first_coefficient"] :][: model["coefficients"]],
        np.zeros((2, len(people.columns))),
    )
    for own, arm in zip(slopes, ("control", "active"), strict=True):
        np.add.at(own, loadings["column"], loadings[arm] * coefficients)
    predictors = slopes @ people.columns
    for term in design.random_terms[model["first_random_term"] : model["end_random_term"]]:
        multiplier = (1, np.array([[-0.5], [0.5]]), people.columns[term["column"]])[term["multiplier"]]
        predictors += multiplier * rng.normal(0, rng.exponential(term["prior"]), term["levels"])[people.levels[0]]
    return slopes, predictors


def draw_truth(rng, sampler):
    """A design and its people, with every value drawn from the joint model; and the slopes and predictors."""
    design, people, arm = sampler.design, sampler.people, np.repeat([0, 1], np.diff(sampler.design.arm_edges))
    latent, truths = np.empty_like(people.latent), []
    for variable in [*design.incomplete.copy(), None]:
        index = -1 if variable is None else variable["model"]
        slopes, predictors = draw_predictors(rng, design, people, model := design.models[index])
        variances = VARIANCE_DEGREES * rng.exponential() / rng.chisquare(VARIANCE_DEGREES, 2)
        drawn = rng.normal(predictors[arm, np.arange(PEOPLE)], 1 if model["unit_variance"] else np.sqrt(variances)[arm])
        latent[len(design.incomplete) if variable is None else index :] = drawn
        truths.append((slopes, predictors))
        if variable is not None:
            points = (
                np.rint((drawn - variable["origin"]) / variable["step"]).clip(0, variable["points"] - 1).astype(int)
            )
            variable["first_missing"], variable["end_missing"] = 0, PEOPLE
            everyone = design._replace(incomplete=[variable], missing_people=np.arange(PEOPLE))
            people = completed(everyone, people._replace(drawn_points=np.zeros(PEOPLE, np.uint32)), [points])
    # No X′X is known ahead for these new values.
    models = design.models.copy()
    models["control_fixed_end"], models["active_fixed_end"] = design.arm_edges[:2]
    censoring = (latent > models["ceiling"][:, np.newaxis]).astype(np.int8) - (latent < models["floor"][:, np.newaxis])
    design = design._replace(models=models, fixed_products=0 * design.fixed_products, censoring=censoring)
    return design, people._replace(latent=latent, drawn_points=sampler.people.drawn_points), truths[-2:]


def features(sampler, people, models, of_hidden_values):
    """Of the mediator's and the outcome's models, and of the values that were hidden."""
    design, found = sampler.design, []
    for slopes, predictors in models:
        found += [*predictors.mean(axis=1), *predictors[:, 0], predictors.std(), *slopes[:, 1]]
    line, outcome = people.columns[design.components[0]["deviation"]], models[-1][1].mean(axis=0)
    found += list(models[-1][0][:, design.components[0]["deviation"]])
    if not of_hidden_values:
        return found
    arm = np.repeat([0, 1], np.diff(design.arm_edges))
    for variable, index, (_, predictors) in zip(
        design.incomplete, (design.components[0]["model"], -1), models, strict=True
    ):
        missing = design.missing_people[variable["first_missing"] : variable["end_missing"]]
        hidden = people.latent[variable["model"], missing]
        found += [hidden.mean(), hidden.std(), hidden[0], (hidden * people.latent[-1, missing]).mean()]
        # Whether the hidden values suit the next variable is what shows most of a sampler that ignores it.
        shown = missing[people.latent[index, missing] != 0]
        found.append(np.square(people.latent[index, shown] - predictors[arm[shown], shown]).mean())
    return [*found, np.corrcoef(line, outcome)[0, 1] if line.std() else 0]


def worst_error(family, replicates, spoil=lambda design: design, as_run=False):
    """The furthest that any feature's ranks are from uniform, in their mean or their spread."""
    sampler, rng, ranks = sampler_for(family), np.random.default_rng(1), []
    for _ in range(replicates):
        design, people, truth = draw_truth(rng, sampler)
        # Features may use only what the sampler is shown of the outcome.
        for arm, end in enumerate(design.models[-1][["control_end", "active_end"]]):
            people.latent[len(design.incomplete) :, end : design.arm_edges[arm + 1]] = 0
        if design.models[-1]["unit_variance"]:
            people.latent[-1] = np.sign(people.latent[-1])
        if not as_run:
            design.models["shaped"], design.models["strata"] = False, 1
        chain = RegressionChain(spoil(design), people, sampler.tables[0], sampler.layout.starting_points(rng), rng)
        chain.warm_up(WARMUP_IN_THINNINGS * THIN[family])
        state, draws = chain.state, []
        for _ in range(KEPT):
            chain.warm_up(THIN[family])
            drawn = [(state.slopes[index], state.predictors[index]) for index in (design.components[0]["model"], -1)]
            draws.append(features(sampler, chain.people, drawn, not as_run))
        ranks.append((np.array(draws) < features(sampler, people, truth, not as_run)).sum(axis=0))
    uniform = (np.array(ranks) + rng.random(np.shape(ranks))) / (KEPT + 1) - 0.5
    means, spreads = uniform.mean(axis=0) * np.sqrt(12), (np.square(uniform).mean(axis=0) - 1 / 12) * np.sqrt(180)
    return np.abs([means, spreads]).max() * np.sqrt(replicates)


@pytest.mark.parametrize("family", OUTCOMES)
@pytest.mark.parametrize("as_run", [False, True], ids=["normal errors", "as it is run"])
def test_the_sampler_is_calibrated_with_values_missing(family, as_run):
    assert worst_error(family, REPLICATES, as_run=as_run) < TOLERANCE


def changed(design, part, field, change):
    records = getattr(design, part).copy()
    records[field] = change(records[field])
    return design._replace(**{part: records})


PLANTED_BUGS = {
    "priors too narrow": lambda design: changed(design, "blocks", "prior", lambda prior: prior / 4),
    "sites shrunk too far": lambda design: changed(design, "random_terms", "prior", lambda prior: prior / 20),
    "imputation ignores later models": lambda design: changed(
        design, "incomplete", "first_child", lambda first: 0 * first + len(design.models)
    ),
}


@pytest.mark.parametrize("family", OUTCOMES)
@pytest.mark.parametrize("bug", PLANTED_BUGS)
def test_calibration_notices_a_planted_bug(family, bug):
    assert worst_error(family, REPLICATES // 2, PLANTED_BUGS[bug]) > TOLERANCE


@pytest.mark.parametrize("family", OUTCOMES)
def test_cross_products_kept_ahead_are_those_found_afresh(family):
    """Calibration finds them all afresh, so this carries it over to the sampler as it is run."""
    sampler = sampler_for(family)
    design, models = sampler.design, sampler.design.models.copy()
    models["control_fixed_end"], models["active_fixed_end"] = design.arm_edges[:2]
    coefficients = []
    for each in (design, design._replace(models=models, fixed_products=0 * design.fixed_products)):
        rng = np.random.default_rng(2)
        chain = RegressionChain(each, sampler.people, sampler.tables[0], sampler.layout.starting_points(rng), rng)
        chain.warm_up(2)
        coefficients.append(chain.state.coefficients)
    assert np.allclose(*coefficients, atol=1e-3)
