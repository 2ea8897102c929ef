"""Outcomes whose coefficients are drawn by Fisher scoring, each in one file.

They are those with no latent normal variable, and any in a trial with clusters or sampling weights.
"""

from pkgutil import resolve_name

from dpmed.models.regression.scored.outcome import ScoredOutcome
from dpmed.outcomes import FAMILIES

OUTCOMES: dict[str, type[ScoredOutcome]] = {
    name: resolve_name(f"{__name__}.{family.scored_by}") for name, family in FAMILIES.items()
}
