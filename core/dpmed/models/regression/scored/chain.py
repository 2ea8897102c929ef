"""The regression model of such an outcome, as a chain that the driver can run."""

from typing import Any

import numpy as np

from dpmed.models.curves import CURVE_ARRAYS, means_of_curves
from dpmed.models.posterior import Draws
from dpmed.models.regression.chain import draws_of, predictions_of, sample_of
from dpmed.models.regression.design import Design, People, State
from dpmed.models.regression.draws import Parameters, room_for_parameters
from dpmed.models.regression.scored.draws import run_sweeps
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome
from dpmed.models.regression.scored.scoring import room_for_last_draw
from dpmed.models.regression.state import scratch_for
from dpmed.outcomes.family import Summary
from dpmed.standardise.curves import Parts, StandardisedCurves, curve_workspace, room_for_curves
from dpmed.standardise.tables import Tables, workspace_for


class ScoredChain:
    def __init__(
        self,
        design: Design,
        tables: Tables,
        outcome: ScoredOutcome,
        summary: Summary,
        start: tuple[People, State, Any],
        rng: np.random.Generator,
    ) -> None:
        """It changes `start`, whose last is the outcome's arrays. Its draws' means are those of `summary`."""
        (people, state, arrays), count = start, len(outcome.predictors)
        self._tables, self._summary, self._rng, self._state = tables, summary, rng, state
        self._keeps_curves, size = outcome.knots is not None, len(state.weights)
        last = predictions_of(design, state, tables, -1)
        parts = Parts(
            np.array([each is not Predictor.EARLY for each in outcome.predictors]),
            state.predictors[design.latent_models :],
            **{name: np.stack([getattr(last, name)] * count) for name in ("intercept", "slope", "tangents", "curve")},
            last=last,
            bounded=outcome.knots is not None,
        )
        work = workspace_for(tables, size), curve_workspace(tables, count, size, summary.weights.shape[2])
        fitting = design, people, state, scratch_for(design, people), arrays, room_for_last_draw(state)
        self._arguments = *fitting, tables, sample_of(design, people, state), parts, *work
        self._no_room = self._room(0)

    def _room(self, draws: int) -> tuple[StandardisedCurves, Parameters]:
        knots = self._summary.weights.shape[2]
        return room_for_curves(draws, self._tables, knots), room_for_parameters(draws, self._state)

    def warm_up(self, sweeps: int) -> None:
        run_sweeps(self._rng, *self._arguments, sweeps, *self._no_room)

    def sample(self, sweeps: int) -> Draws:
        out, parameters = self._room(sweeps)
        run_sweeps(self._rng, *self._arguments, sweeps, out, parameters)
        means, outcomes, arrays = means_of_curves(self._summary, out._asdict(), len(self._tables.cell_groups))
        kept = {name: each for name, each in arrays.items() if self._keeps_curves or name not in CURVE_ARRAYS}
        return draws_of(self._tables, kept | parameters._asdict() | {"means": means, "outcomes": outcomes})
