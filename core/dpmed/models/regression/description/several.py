"""What several mediators, unordered levels, auxiliary columns and a moderator add. What does not apply is empty."""

from dpmed.data.trial import Trial
from dpmed.models.regression.confounders import MOST_PAIRS
from dpmed.models.regression.terms import INCLUSION, MODERATOR_WIDENING


def _is_unordered(trial: Trial) -> bool:
    return any(each.unordered for each in (*trial.mediators, *trial.auxiliary))


def added_terms(trial: Trial) -> str:
    said = [
        "All the mediators were in that one model of the outcome, each with such terms and with a model of its own. "
        f"The outcome also took up to {MOST_PAIRS} products of two mediators, those that the treatment moved most. "
        "Where mediators and covariates were many, a mediator was multiplied only by the covariates that most changed "
        "the treatment's effect on it." * trial.several,
        "A column with unordered levels entered as an indicator of each level, and every level's effect had the same "
        "prior." * _is_unordered(trial),
        "The auxiliary columns entered the outcome's model too. They were then averaged out, by regressing their part "
        "of its predictor on the mediators and any covariates within each arm, so that no effect is adjusted for "
        "them." * bool(trial.auxiliary),
        "The moderator was a covariate whose spline could also differ between the arms, and could change a mediator's "
        "slope." * bool(trial.moderator),
    ]
    return " ".join(filter(None, said))


def added_priors(trial: Trial) -> str:
    """To follow the other priors."""
    auxiliary = " or an auxiliary column" * bool(trial.auxiliary)
    but = ", except a product with the moderator's line," * bool(trial.moderator)
    selected = (
        f" In the outcome's model, each curve or interaction of a mediator{auxiliary}{but} was present with prior "
        f"probability {INCLUSION:g}, and otherwise 0 (a spike-and-slab prior; Mitchell and Beauchamp, 1988). The "
        "mediators' own slopes were always present."
    )
    widened = (
        f" The moderator's products with the arm and with a mediator had priors {MODERATOR_WIDENING:g} times as wide "
        "as another covariate's, and its spline had the prior of a mediator's."
    )
    has_many = trial.several or _is_unordered(trial) or bool(trial.auxiliary)
    return selected * has_many + widened * bool(trial.moderator)


def added_standardisation(trial: Trial) -> str:
    said = []
    if trial.several and trial.ordered:
        said.append(
            "The means with only the earlier mediators at control were found by iterated regression (Bang and Robins, "
            "2005): what the later ones add to the outcome's predictor was regressed on the earlier ones and any "
            "covariates in the active arm, with a ridge penalty and under the same bootstrap weights. That arm's "
            "residuals were then added back under balancing weights, which makes the estimate doubly robust."
        )
    elif trial.several:
        said.append(
            "For each mediator's own effect, the others were drawn independently given any covariates, from their "
            "fitted means and the residuals of similar people. The two means of a contrast shared those draws, so "
            "that little simulation error enters it."
        )
    if trial.moderator:
        said.append(
            "The means were also found from the models in groups of people at the moderator's quantiles, tied to the "
            "overall ones, and joined by a quadratic spline."
        )
    return " ".join(said)
