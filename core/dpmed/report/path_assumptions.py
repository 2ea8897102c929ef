"""What an order, auxiliary columns and a moderator claim, in plain words."""

from collections.abc import Sequence

from dpmed.data.trial import Trial
from dpmed.report.mediator_names import MOST_IN_A_TITLE, mediator_labels
from dpmed.wording import quoted


def order_claim(labels: Sequence[str], paths: str) -> str:
    """What the chosen order, or the lack of one, claims. Empty for fewer than two mediators."""
    if len(labels) < 2:
        return ""
    if paths == "separate":
        return "Each mediator is analysed alone, which credits it with the effect of any other that it goes with."
    if paths == "parallel":
        return (
            "No order is claimed: the mediators may affect one another or share hidden causes, and each is credited "
            "only with what it passes straight to the outcome."
        )
    if len(labels) == 2:
        first, second = (f"“{label}”" for label in labels)
        return (
            f"This order claims that {first} may affect {second} but not the reverse, and that nothing hidden affects "
            f"both. What {first} passes on through {second} is credited to {first}."
        )
    order = (
        " → ".join(f"“{label}”" for label in labels) if len(labels) <= MOST_IN_A_TITLE else "in which they are listed"
    )
    return (
        f"The order {order} claims that no mediator affects an earlier one, and "
        "that nothing hidden affects two of them. Each is credited with what it passes on through later ones."
    )


def order_claim_of(trial: Trial) -> str:
    return order_claim(mediator_labels(trial), "ordered" if trial.ordered else "parallel")


def assumptions(trial: Trial) -> list[tuple[str, str]]:
    """Those beyond the article's, each with its name."""
    said = []
    if trial.several:
        needs = " Each mediator's own effect needs this, and the joint effect does not." * trial.ordered
        said.append(("Causal order" if trial.ordered else "Parallel mediators", order_claim_of(trial) + needs))
    if trial.auxiliary:
        text = (
            f"Whether a value is missing{' or follow-up is censored' * trial.family.has_censoring} may depend on what "
            f"was seen of {quoted((each.label for each in trial.auxiliary), 20)}, but not on anything unseen. No "
            "auxiliary column affects a mediator, and the effects are not adjusted for any."
        )
        said.append(("Auxiliary columns", text))
    if trial.moderator:
        text = (
            f"“{trial.moderator.label}” was settled before randomisation, and the effects change smoothly along it. "
            "It was not randomised, so it says for whom the effects differ, and not what changing it would do."
        )
        said.append(("The moderator", text))
    return said
