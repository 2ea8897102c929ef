"""Outcomes with no latent normal variable, whose coefficients are drawn by Fisher scoring. Each is one file."""

from dpmed.models.regression.scored.counts import CountOutcome
from dpmed.models.regression.scored.grades import GradeOutcome
from dpmed.models.regression.scored.hazards import HazardOutcome
from dpmed.models.regression.scored.outcome import ScoredOutcome

# By the name of the family.
OUTCOMES: dict[str, type[ScoredOutcome]] = {
    "count": CountOutcome,
    "ordinal": GradeOutcome,
    "time_to_event": HazardOutcome,
}
