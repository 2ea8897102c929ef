"""Cutting follow-up into pieces, and measuring it by each arm's own time scale."""

import numpy as np

from dpmed.outcomes.time_to_event.incidence import CENSORED, Incidence

MOST_PIECES, EVENTS_PER_PIECE = 6, 12


def knots_of(times: np.ndarray, status: np.ndarray, mediator_time: float, horizon: float, sets: int = 1) -> np.ndarray:
    """Where each piece ends. One holds any events up to the mediator's time, and the rest have about as many each."""
    ended = times[status != CENSORED]
    later = ended[ended > mediator_time]
    count = int(np.clip(len(later) // sets // EVENTS_PER_PIECE, 2, MOST_PIECES))
    knots = np.unique(np.quantile(later, np.arange(1, count + 1) / count, method="inverted_cdf"))
    shares = np.searchsorted(np.sort(later), [*knots, horizon], "right")
    nearest = abs(shares[:-1] - shares[-1]).argmin()
    # The horizon stands in for the knot nearest it, unless events would then come after the last.
    kept = knots if nearest == len(knots) - 1 and horizon < knots[-1] else np.delete(knots, nearest)
    return np.unique([*[mediator_time] * (len(later) < len(ended)), *kept, horizon])


def time_scale_of(incidence: Incidence, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's time and its jump, and the pieces' edges, as −log of the arm's Kaplan–Meier curve for any event.

    On that scale a piece's hazard is constant where the arm has no spread in risk, whatever its shape in time. An event
    is known only to have come within its jump, and the censored have none.
    """
    jumps = -np.log1p(-np.minimum(incidence.exits / incidence.at_risk, 1 - 0.5 / incidence.people))
    cumulative, own = jumps.cumsum(), np.where(incidence.status != CENSORED, jumps[incidence.places], 0)
    return cumulative[incidence.places], own, np.append(0, incidence.at(cumulative, knots))
