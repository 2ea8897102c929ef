"""Outcomes whose coefficients are drawn by Fisher scoring, each in one file.

They are those with no latent normal variable, and any in a trial with clusters or sampling weights.
"""

from dpmed.models.regression.scored.amounts import AmountOutcome
from dpmed.models.regression.scored.counts import CountOutcome
from dpmed.models.regression.scored.grades import GradeOutcome
from dpmed.models.regression.scored.hazards import HazardOutcome
from dpmed.models.regression.scored.outcome import ScoredOutcome

# By the name of the family.
OUTCOMES: dict[str, type[ScoredOutcome]] = {
    "binary": GradeOutcome,
    "numeric": AmountOutcome,
    "count": CountOutcome,
    "ordinal": GradeOutcome,
    "time_to_event": HazardOutcome,
}
