"""How strong a hidden cause each measured covariate would have been, had it been left out."""

from collections.abc import Mapping

import numpy as np

from dpmed.models.regression.design import BY_ONE, Design
from dpmed.models.regression.layout import Layout
from dpmed.models.regression.variables import Coded, some_of


def omitted_covariates(
    layout: Layout, design: Design, arrays: Mapping[str, np.ndarray], components: np.ndarray
) -> np.ndarray:
    """[draw, component, covariate]: the correlation that each one's error would then have with the outcome's.

    Each error would gain the covariate's part of its predictor, less what the other covariates' lines explain of that.
    """
    kept, first_column = [*components, -1], design.components[0]["first"]
    slopes, effects = arrays["slopes"][:, 0, kept], arrays["random_effects"].mean(axis=0, dtype=float)
    slopes = (slopes[:, :, 0] + slopes[:, :, 1]) / 2
    of_deviations = slopes[:, -1, design.components["deviation"]]
    slopes[:, -1, :first_column] += np.einsum("nd,dc->nc", of_deviations, design.deviation_weights[:, :first_column])
    variances = np.square(arrays["residual_sds"][:, kept], dtype=float).mean(axis=2)
    known = layout.trial.covariates_seen[layout.order]
    people = some_of(known if 2 * known.sum() > len(known) else np.ones_like(known))
    columns = layout.matrix.values[:, people].astype(float)

    def terms_of(covariate: Coded) -> tuple[np.ndarray, np.ndarray]:
        """Its columns, and their slopes [draw, variable, column]. Many categories enter by their mean effects."""
        own = covariate.columns.own
        if not covariate.has_many_levels:
            return columns[own], slopes[..., own]
        random = [
            covariate.distinct.by_person(effects[term["first_effect"] :], people)
            for model in design.models[[*design.components["model"][components], -1]]
            for term in design.random_terms[model["first_random_term"] : model["end_random_term"]]
            if (term["factor"], term["multiplier"]) == (covariate.columns.factor, BY_ONE)
        ]
        return np.vstack([*random, columns[own]]), np.dstack(
            [np.tile(np.eye(len(kept)), (len(slopes), 1, 1)), slopes[..., own]]
        )

    covariates = [each for each in layout.covariates if not each.clusters]
    terms = [terms_of(each) for each in covariates]
    lines = [own[: len(each.columns.lines) or None] for each, (own, _) in zip(covariates, terms, strict=True)]
    predictors = np.vstack([*lines, np.ones(len(people)), layout.trial.arm[layout.order[people]]])
    inverse = np.linalg.inv(np.einsum("ap,bp->ab", predictors, predictors) + 1e-6 * np.eye(len(predictors)))
    found, edges = {}, np.cumsum([0, *map(len, lines)])
    for each, (own, own_slopes), first, end in zip(covariates, terms, edges, edges[1:], strict=False):
        moments = np.einsum("ap,cp->ac", predictors, own)
        fitted = inverse @ moments
        # What all the lines leave, and what the covariate's own lines explained beyond the others.
        squares = np.einsum("cp,dp->cd", own, own) - moments.T @ fitted
        squares += fitted[first:end].T @ np.linalg.solve(inverse[first:end, first:end], fitted[first:end])
        weighted = np.einsum("nvc,cd->nvd", own_slopes, squares / len(people))
        spreads = (weighted * own_slopes).sum(axis=2) + variances
        found[each.name] = (weighted[:, :-1] * own_slopes[:, -1:]).sum(axis=2) / np.sqrt(
            spreads[:, :-1] * spreads[:, -1:]
        )
    return np.dstack([found[each.name] for each in layout.trial.covariates]).astype(np.float32)
