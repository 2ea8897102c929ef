"""The regression model in words, for a report's methods section."""

import numpy as np

from dpmed.data.clusters import Arrangement, Clusters
from dpmed.data.trial import Trial
from dpmed.models.regression.columns import FEWEST_FOR_A_SLOPE
from dpmed.models.regression.description import several
from dpmed.models.regression.terms import (
    ARM_WIDENING,
    COVARIATE_CURVE_SHARE,
    SLOPE_DIFFERENCE_WIDENING,
)
from dpmed.spec import Spec


def _models(trial: Trial) -> str:
    words = trial.family.model_words(trial)
    said = [
        f"The outcome was modelled by {words.regression}. This model is dpmed's own extension, and is not part "
        "of Daniels et al. (2012). Its predictor held the arm and a line in the mediator, "
        "with a penalised cubic spline "
        "where the mediator had more than two values; both could differ between the arms. A skewed variable, or one "
        "with outliers, had a second line, in its square root or logarithm as the Box–Cox likelihood preferred, and "
        "held within fences.",
        words.error_note,
        "The mediator had a model of the same kind, normal on the scale that fitted it best, and censored at an end "
        "where its values piled up.",
    ]
    if trial.covariates:
        said.append(
            "In both models each covariate had a line, or an effect for each category, that could differ between the "
            "arms, and a numeric one had a penalised spline too. Where there were any, the three products of "
            "covariates that went most with the mediator were added, and a cosine series in any covariate along which "
            "the mediator turned often. The outcome also took each covariate's product with the "
            "mediator, and the mediator's distance from its fitted mean, so that shrinking a covariate would not hand "
            "its effect to the mediator."
        )
    return " ".join(filter(None, [*said, several.added_terms(trial)]))


def _clusters(clusters: Clusters, has_spillover: bool) -> str:
    sizes = np.bincount(clusters.codes)
    is_large = bool(sizes @ sizes / sizes.sum() >= FEWEST_FOR_A_SLOPE)
    said = ["Both models had a normal random intercept for each cluster."]
    if not clusters.nested:
        said += ["Both had a random effect of the arm too, and the outcome a random slope on the mediator."] * is_large
        said.append(
            "The outcome also took the cluster's mean residual of the mediator as a fixed covariate"
            f"{', with its difference between the arms' * is_large}, so that the mediator's effect was learned within "
            "clusters (Mundlak, 1978)."
        )
        return " ".join(said)
    said += ["The outcome also had a random slope on the mediator."] * is_large
    if clusters.arrangement == Arrangement.RANDOMISED and np.ptp(sizes) > 0:
        said.append("The mediator's slope could follow the square root of the cluster's size.")
    if has_spillover:
        said.append(
            "The outcome took a line in the cluster's mean mediator, which could differ between the arms, and in "
            "which any missing value counted as its best linear prediction."
        )
    return " ".join([*said, "The means were averaged over the distribution of the clusters' effects."])


def _design(trial: Trial) -> str:
    said = [_clusters(trial.clusters, trial.has_spillover)] if trial.clusters else []
    if trial.weights:
        said.append(
            "The sampling weights entered the outcome's model as a pseudo-likelihood, scaled to add up to the "
            "effective sample size, and its coefficients took a sandwich variance from a bootstrap of the scores. The "
            "mediator's model was unweighted. Every average was weighted, with the weights taken as known and with no "
            "strata or finite-population correction."
        )
    return " ".join(said)


def _cluster_priors(trial: Trial, spec: Spec) -> str:
    if not trial.clusters:
        return ""
    return (
        f" The SD of the clusters' intercepts had an exponential prior with mean {spec.covariate_scale:.3g}, and any "
        "other random effect counted as an interaction."
    ) + " The cluster's mean mediator had the prior of the mediator's slope." * (trial.has_spillover)


def _resampling(trial: Trial) -> str:
    if not trial.is_designed:
        return ""
    units = "clusters" if trial.clusters else "people"
    return (
        f" The bootstrap's weights went to {'whole clusters' if trial.clusters else 'people'}"
        f"{', and multiplied the sampling weights' * bool(trial.weights)}. Their spread was widened for each one's "
        "leverage (after Bell and McCaffrey, 2002), and by a factor drawn as for a t distribution, whose degrees of "
        f"freedom followed the effective number of {units}."
    )


def _priors(trial: Trial, spec: Spec) -> str:
    means = [
        f"{spec.curve_scale:.3g} for the mediator's departure from a line",
        f"{SLOPE_DIFFERENCE_WIDENING * spec.interaction_scale:.3g} for the difference in its slope between the arms",
    ]
    if trial.covariates:
        means.append(f"{spec.covariate_scale:.3g} for a covariate's slope or categories")
        means.append(
            f"{spec.curve_scale:.3g} for its departure from a line in the mediator's model and "
            f"{COVARIATE_CURVE_SHARE * spec.curve_scale:.3g} in the outcome's"
        )
    intercepts = (
        f"he intercept and the arm's effect were normal with mean 0 and SD {ARM_WIDENING * spec.effect_scale:.3g}"
    )
    unlearned = f"T{intercepts}, and the mediator's slopes"
    words = trial.family.model_words(trial)
    if baseline := words.baseline:
        unlearned = (
            f"Each arm's {baseline} took the place of the outcome's intercept, and was drawn given the coefficients "
            f"under the Bayesian bootstrap. In the mediator's model t{intercepts}. The mediator's slopes were normal"
        )
    return (
        "Priors were set on standardised columns, "
        f"in {words.predictor_unit} (or of the mediator, in its model). "
        f"{unlearned} with SD {spec.effect_scale:.3g}. Every other term was normal with mean 0 and an "
        f"unknown SD, whose prior was exponential with mean {', '.join(means)}, and {spec.interaction_scale:.3g} for "
        f"any other interaction.{_cluster_priors(trial, spec)}{several.added_priors(trial)}"
    )


def _standardisation(trial: Trial) -> str:
    augmented = (
        " It was augmented by the mediator's model, which removes the chance imbalance between the arms in the "
        "covariates, and which randomisation keeps free of bias even if that model is wrong (Tsiatis et al., 2008)."
    )
    return (
        "The mean outcome under one arm, with the mediator that either arm would give, was found by g-computation "
        "under sequential ignorability: the fitted outcome was averaged over that arm's people under Bayesian "
        f"bootstrap weights.{augmented * bool(trial.covariates)}{_resampling(trial)} "
        f"{several.added_standardisation(trial)}"
    ).rstrip()


def _missing_values(trial: Trial) -> str:
    said = []
    if not trial.outcome.seen.all():
        said.append("People without an outcome were left out of the outcome's fit, but counted in every average.")
    if not all(variable.seen.all() for variable in (*trial.mediators, *trial.auxiliary, *trial.covariates)):
        said.append(
            f"Each missing mediator {'or covariate ' if trial.covariates else ''}value was drawn again and again by "
            "the sampler, from a joint model of all that was known of the person, the outcome included."
        )
    if "left_before_mediator" in (counts := trial.family.counts(trial)) and counts["left_before_mediator"].any():
        said.append("For someone who left before the mediator's time, the outcome said nothing of the mediator.")
    return " ".join(["Values were taken to be missing at random.", *said]) if said else ""


def describe(trial: Trial, spec: Spec) -> list[str]:
    """Paragraphs that are true of this trial and these priors."""
    said = _models(trial), _design(trial), _priors(trial, spec), _standardisation(trial), _missing_values(trial)
    return list(filter(None, said))
