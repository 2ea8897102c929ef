"""The regression model in words, for a report's methods section."""

from dpmed.data.trial import Trial
from dpmed.models.regression.terms import (
    ARM_WIDENING,
    COVARIATE_CURVE_SHARE,
    SLOPE_DIFFERENCE_WIDENING,
)
from dpmed.spec import Spec


def _models(trial: Trial) -> str:
    said = [
        f"The outcome was modelled by {trial.family.regression}. This model is dpmed's own extension, and is not part "
        "of Daniels et al. (2012). Its predictor held the arm and a line in the mediator, "
        "with a penalised cubic spline "
        "where the mediator had more than two values; both could differ between the arms. A skewed variable, or one "
        "with outliers, had a second line, in its square root or logarithm as the Box–Cox likelihood preferred, and "
        "held within fences.",
        trial.family.error_note,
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
    return " ".join(filter(None, said))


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
    if baseline := trial.family.baseline:
        unlearned = (
            f"Each arm's {baseline} took the place of the outcome's intercept, and was drawn given the coefficients "
            f"under the Bayesian bootstrap. In the mediator's model t{intercepts}. The mediator's slopes were normal"
        )
    return (
        "Priors were set on standardised columns, "
        f"in {trial.family.predictor_unit} (or of the mediator, in its model). "
        f"{unlearned} with SD {spec.effect_scale:.3g}. Every other term was normal with mean 0 and an "
        f"unknown SD, whose prior was exponential with mean {', '.join(means)}, and {spec.interaction_scale:.3g} for "
        "any other interaction."
    )


def _standardisation(trial: Trial) -> str:
    augmented = (
        " It was augmented by the mediator's model, which removes the chance imbalance between the arms in the "
        "covariates, and which randomisation keeps free of bias even if that model is wrong (Tsiatis et al., 2008)."
    )
    return (
        "The mean outcome under one arm, with the mediator that either arm would give, was found by g-computation "
        "under sequential ignorability: the fitted outcome was averaged over that arm's people under Bayesian "
        f"bootstrap weights.{augmented * bool(trial.covariates)}"
    )


def _missing_values(trial: Trial) -> str:
    said = []
    if not trial.outcome.seen.all():
        said.append("People without an outcome were left out of the outcome's fit, but counted in every average.")
    if not all(variable.seen.all() for variable in (trial.mediator, *trial.covariates)):
        said.append(
            f"Each missing mediator {'or covariate ' if trial.covariates else ''}value was drawn again in every sweep "
            "of the sampler, from a joint model of all that was known of the person, the outcome included."
        )
    if "left_before_mediator" in (counts := trial.family.counts(trial)) and counts["left_before_mediator"].any():
        said.append("For someone who left before the mediator's time, the outcome said nothing of the mediator.")
    return " ".join(["Values were taken to be missing at random.", *said]) if said else ""


def describe(trial: Trial, spec: Spec) -> list[str]:
    """Paragraphs that are true of this trial and these priors."""
    return list(filter(None, [_models(trial), _priors(trial, spec), _standardisation(trial), _missing_values(trial)]))
