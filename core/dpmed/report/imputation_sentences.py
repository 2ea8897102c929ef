"""Data that were imputed beforehand, in plain words. A sentence that does not apply is empty."""

from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import Plan
from dpmed.numbers import percent
from dpmed.wording import listed

EFFECTS = {"total": "total", "nde": "direct", "nie": "indirect"}


def of_first_set(plan: Plan) -> str:
    """For the foot of a table that counts or describes people."""
    name = plan.comparisons[0].set_name
    return f"This describes set {name} of the {plan.sets} imputed sets, filled-in values included." if name else ""


def pooling(result: Fitted) -> str:
    """For the methods."""
    if (sets := result.plan.sets) == 1:
        return ""
    tables = [fit.missing_information()["fraction"] for fit in result.whole_fits]
    found = {word: [own[name] for own in tables if own.notna()[name]] for name, word in EFFECTS.items()}
    fractions = listed(f"{percent(max(own), 0)} for the {word} effect" for word, own in found.items() if own)
    return (
        f"The data had been multiply imputed beforehand, and the results rest on that imputation's assumptions. Each "
        f"of the {sets} sets was fitted alone, with its own warm-up, and gave an equal share of every chain's draws. "
        f"The sets' means were moved apart until the pooled draws had the variance of Rubin's rules, W + (1 + 1/m) B. "
        f"The fraction of missing information was {'at most ' * (len(tables) > 1)}{fractions}. Convergence was "
        "judged within sets, predictive checks were averaged over them, and comparison fits were pooled in the same "
        "way. Tables of the participants, overlap, and the observed values in figures are of set "
        f"{result.plan.comparisons[0].set_name}."
    )
