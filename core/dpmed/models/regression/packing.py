"""Conditional models as the flat records that a kernel can read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dpmed.models.regression.design import BLOCK, LOADING, MODEL, RANDOM_TERM
from dpmed.models.regression.terms import Terms
from dpmed.outcomes.likelihood import Likelihood

OVER_RELAXATION = 0.8  # were every response censored


class Conditional(NamedTuple):
    """The fields without a comment are those of `MODEL`."""

    likelihood: Likelihood
    terms: Terms
    columns: int
    ends: tuple[int, int]  # by arm, of the people who inform it
    fixed_ends: tuple[int, int]  # of those none of whose columns is drawn afresh
    fixed_products: np.ndarray  # their X′X, as [arm, stratum, column, column]
    every: int = 1
    shaped: bool = False
    scale_reach: float = np.inf
    share: float = 1.0


def packed(models: Sequence[Conditional], columns: int) -> dict[str, np.ndarray]:
    """The fields of `Design` that describe the models."""
    records, loadings, blocks, random = np.zeros(len(models), MODEL), list[tuple](), list[tuple](), list[tuple]()
    censoring = np.array([model.likelihood.censoring for model in models])
    used, products = np.zeros((len(models), columns), bool), 0
    for record, model, sides, own in zip(records, models, censoring, used, strict=True):
        first = record["first_coefficient"] = len(loadings)
        record["first_block"], record["first_random_term"], record["first_product"] = len(blocks), len(random), products
        unlearned = {}
        for block in (block for block in model.terms.blocks if block.columns):
            if not block.learned:
                unlearned[block.columns[0], block.loading] = len(blocks)
            blocks.append(
                (
                    len(loadings) - first,
                    len(loadings) - first + len(block.columns),
                    block.prior,
                    block.learned,
                    block.inclusion,
                )
            )
            loadings += [(column, *block.loading) for column in block.columns]
            own[block.columns] = True
        random += [
            (
                term.factor,
                term.multiplier,
                term.column,
                0,
                term.levels,
                term.prior,
                term.of_clusters,
                unlearned[term.mean],
            )
            for term in model.terms.random
        ]
        products += model.fixed_products.size
        record["coefficients"], record["end_block"], record["end_random_term"] = (
            len(loadings) - first,
            len(blocks),
            len(random),
        )
        record["control_end"], record["active_end"] = model.ends
        record["control_fixed_end"], record["active_fixed_end"] = model.fixed_ends
        record["strata"] = model.fixed_products.shape[1]
        record["over_relaxation"] = OVER_RELAXATION * (sides != 0)[~np.isnan(model.likelihood.latent)].mean()
        for name in ("columns", "every", "shaped", "scale_reach", "share"):
            record[name] = getattr(model, name)
        for name in ("floor", "ceiling", "unit_variance", "mean_only"):
            record[name] = getattr(model.likelihood, name)
    terms = np.array(random, RANDOM_TERM)
    order = np.argsort(terms["of_clusters"], kind="stable")  # the clusters' effects come last, and are not kept
    terms["first_effect"][order] = terms["levels"][order].cumsum() - terms["levels"][order]
    return {
        "models": records,
        "loadings": np.array(loadings, LOADING),
        "blocks": np.array(blocks, BLOCK),
        "random_terms": terms,
        "censoring": censoring,
        "used": used,
        "fixed_products": np.concatenate([model.fixed_products.ravel() for model in models]),
    }
