"""The methods' account of the effects beyond the natural ones."""

from collections.abc import Iterator

from dpmed.analysis.fitted import Fitted
from dpmed.data.trial import Trial
from dpmed.report.mediator_names import mediators_quoted
from dpmed.report.tables.controlled import has_controlled
from dpmed.wording import quoted


def roles(trial: Trial, result: Fitted) -> Iterator[str]:
    """Sentences on the columns that have a part beyond mediator, outcome and covariate."""
    for each in dict.fromkeys(m.label for fit in result.whole_fits for m in fit.trial.listed_mediators if m.unordered):
        yield f"The levels of “{each}” were taken to have no order."
    if trial.moderator:
        yield f"The moderator was “{trial.moderator.label}”."
    if result.spec.auxiliary:
        named = quoted(map(result.plan.table.label, result.spec.auxiliary), len(result.spec.auxiliary))
        if any(fit.trial.auxiliary for fit in result.whole_fits):
            informed = f"missing values{' and censoring' * trial.family.has_censoring}"
            yield f"As auxiliary columns, which inform {informed} and change no estimand, the model took {named}."
        else:
            yield f"No use was made of {named} as auxiliary columns, which had nothing to add on missing values."


def _paths(trial: Trial) -> str:
    joint = (
        "The mediators were moved as one block in those means, which gives their joint indirect effect and needs no "
        "order (VanderWeele and Vansteelandt, 2014). "
    )
    if trial.ordered:
        own = (
            f"It was split into path-specific effects (Avin et al., 2005), in the order {mediators_quoted(trial)}. A "
            "mediator's effect is that of every path on which it comes first: under the active arm it moves from its "
            "control to its active value, with the earlier ones at control and the later ones following it. These add "
            "up to the joint effect."
        )
    else:
        own = (
            "Each mediator's own effect is interventional (after Vansteelandt and Daniel, 2017). With the mediators "
            "drawn independently given any covariates, it is the change in the mean outcome under the active arm when "
            "that one moves from its control to its active distribution, averaged over the others being all at "
            "control and all at active. In a linear model it is the product of the two links. What these leave of the "
            "joint effect is given as the dependence between the mediators."
        )
    return f"{joint}{own} Each pair was compared within every draw, with no allowance for the number of pairs."


def _controlled(result: Fitted) -> str:
    trial = result.fits[0].trial
    where = (
        "at the chosen value"
        if result.spec.fixed_at
        else "at its median in the control arm"
        + " or, if it has no order, its commonest level there"
        * any(each.unordered for fit in result.whole_fits for each in fit.trial.mediators)
    )
    return (
        "The total was also split four ways (VanderWeele, 2014). The part due to neither mediation nor interaction is "
        f"the direct effect with {'every' if trial.several else 'the'} mediator fixed for everyone {where} (CDE). That "
        "due to interaction alone is the NDE less the CDE, that due to mediation alone is r(0,1) − r(0,0), and that "
        "due to both is the rest of the NIE. The CDE does not need Assumption 3. It allowed for any c or shift of "
        "missing outcomes, but not for the article's analysis."
    )


def _moderation(trial: Trial) -> str:
    assert trial.moderator
    return (
        f"The effects were also found among people with a given value of “{trial.moderator.label}”. The stretches in "
        "which the indirect effect's interval is clear of zero (after Johnson and Neyman, 1936) were sought over at "
        "least the middle 95% of people, with an interval for each value and not for the whole curve. The change in "
        "the indirect effect was split into the first link's change times the mean of the second, and the rest. The "
        "effect at each value allowed for any c or shift of missing outcomes, but not for the article's analysis."
    )


def estimands(result: Fitted) -> Iterator[str]:
    trial = result.fits[0].trial
    if trial.several:
        yield _paths(trial)
    if has_controlled(result):
        yield _controlled(result)
    if trial.moderator:
        yield _moderation(trial)
