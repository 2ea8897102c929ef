"""The regression model in words, for a report's methods section."""

from dpmed.data.trial import Trial
from dpmed.models.regression.design import has_line
from dpmed.models.regression.terms import (
    ARM_WIDENING,
    CONFOUNDER_WIDENING,
    COVARIATE_CURVE_SHARE,
    SLOPE_DEPARTURE_WIDENING,
)
from dpmed.spec import Spec


def _outcome_model(trial: Trial) -> str:
    kind = "a Bayesian probit regression" if trial.binary else "a Bayesian regression for its mean"
    said = [
        f"The outcome was modelled by {kind}. This model is dpmed's own extension, and is not part of Daniels et al. "
        "(2012). Its predictor held the arm and a line in the mediator, with a penalised cubic spline where the "
        "mediator had more than two values; both could differ between the arms. Outlying values had slopes of "
        "their own."
    ]
    if any(map(has_line, trial.covariates)):
        said.append(
            "Each numeric or two-level covariate had a line whose slope could differ between the arms and, with "
            "more than two values, a penalised spline common to both. A line or spline that predicted the mediator "
            "(p < 0.01) had a wider prior, and the product of two fully observed covariates was added if it did."
        )
    if not all(map(has_line, trial.covariates)):
        said.append(
            "The effects of a covariate with three or more categories could differ between the arms, and were shrunk "
            "towards a line in each category's average mediator."
        )
    if not trial.binary:
        said.append(
            "Each arm had its own residual variance, and the uncertainty of the lines and curves came from a Bayesian "
            "bootstrap of the residuals, so that it does not rest on normal errors or a constant variance."
        )
    return " ".join(said)


def _priors(trial: Trial, spec: Spec) -> str:
    unit = "probits" if trial.binary else "standard deviations of the outcome"
    means = [
        f"{spec.curve_scale:.3g} for the mediator's departure from a line",
        f"{SLOPE_DEPARTURE_WIDENING * spec.interaction_scale:.3g} for the difference in its slope between the arms",
    ]
    if trial.covariates:
        means.append(f"{COVARIATE_CURVE_SHARE * spec.curve_scale:.3g} for a covariate's departure from a line")
        means.append(f"{spec.covariate_scale:.3g} for a covariate's slope or categories")
        widened = CONFOUNDER_WIDENING * spec.covariate_scale
        means.append(
            f"{widened:.3g} for a slope and {spec.covariate_scale:.3g} for another term that predicted the mediator"
        )
    return (
        f"Priors were set on standardised columns, in {unit}. "
        f"The intercept and the arm's effect were normal with mean 0 and SD {ARM_WIDENING * spec.effect_scale:.3g}, "
        f"and the mediator's slope with SD {spec.effect_scale:.3g}. Every other term was normal with mean 0 and an "
        f"unknown SD, whose prior was exponential with mean {', '.join(means)}, and {spec.interaction_scale:.3g} for "
        "any other difference between the arms."
    )


def _averaging(trial: Trial) -> str:
    tilt = (
        " In each draw, each arm's weights were tilted towards the covariate distribution of everyone analysed, "
        "with a penalty that keeps a rare category from dominating."
    )
    return (
        "The mediator's distribution was given no parametric form. The mean outcome under one arm, with the "
        "mediator that either arm would give, was the average of the fitted outcome over that arm's people under "
        f"Bayesian bootstrap weights.{tilt if trial.covariates else ''}"
    )


def _missing_values(trial: Trial) -> str:
    said = []
    if not trial.outcome.seen.all():
        said.append("People without an outcome were left out of the outcome's fit, but counted in every average.")
    if not all(variable.seen.all() for variable in (trial.mediator, *trial.covariates)):
        said.append(
            f"Each missing mediator {'or covariate ' if trial.covariates else ''}value was drawn again in every sweep "
            "of the sampler, from people of the same arm, weighted by how well their value fitted all else that was "
            "known of the person, the outcome included."
        )
    return " ".join(["Values were taken to be missing at random.", *said]) if said else ""


def describe(trial: Trial, spec: Spec) -> list[str]:
    """Paragraphs that are true of this trial and these priors."""
    return list(filter(None, [_outcome_model(trial), _priors(trial, spec), _averaging(trial), _missing_values(trial)]))
