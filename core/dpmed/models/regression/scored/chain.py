"""The regression model of such an outcome, as a chain that the driver can run."""

import numpy as np

from dpmed.models.curves import CURVE_ARRAYS, CURVES_SPILLOVER, means_of_curves
from dpmed.models.posterior import Draws
from dpmed.models.regression.chain import draws_of, predictions_of, sample_of
from dpmed.models.regression.design import NONE
from dpmed.models.regression.draws import Parameters, room_for_parameters
from dpmed.models.regression.scored.draws import Averaging, Fitting, run_sweeps
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome
from dpmed.models.regression.scored.stretching import stretched
from dpmed.outcomes.family import Summary
from dpmed.standardise.curves import Parts, StandardisedCurves, curve_workspace, room_for_curves
from dpmed.standardise.tables import Tables, workspace_for


class ScoredChain:
    def __init__(
        self,
        fitting: Fitting,
        arrays: tuple,
        tables: Tables,
        outcome: ScoredOutcome,
        summary: Summary,
        keeps_curves: bool,
        rng: np.random.Generator,
    ) -> None:
        """It changes `fitting` and the outcome's `arrays`. Its draws' means are those of `summary`."""
        (design, people, state, *_), count = fitting, len(outcome.predictors)
        self._fitting, self._tables, self._summary, self._link, self._rng = fitting, tables, summary, outcome.link, rng
        last, size = predictions_of(design, state, tables, -1), len(state.weights)
        self._dropped = set(() if keeps_curves else CURVE_ARRAYS)
        parts = Parts(
            np.array([each is not Predictor.EARLY for each in outcome.predictors]),
            state.predictors[design.latent_models :],
            **{name: np.stack([getattr(last, name)] * count) for name in ("intercept", "slope", "tangents", "curve")},
            last=last,
            link=outcome.link,
            spillover=np.zeros(count),
            cluster_means=np.empty(0, np.float32)
            if design.cluster_mean == NONE
            else people.columns[design.cluster_mean],
        )
        sample = sample_of(design, people, state)._replace(weights=fitting.resampling.weights)
        work = workspace_for(tables, size), curve_workspace(tables, count, size, summary.weights.shape[2])
        self._arguments = fitting, arrays, Averaging(tables, sample, parts, *work)
        self._passes = 1 + bool(len(fitting.resampling.widths))
        self._no_room = self._room(0)

    def _room(self, draws: int) -> tuple[StandardisedCurves, Parameters, np.ndarray]:
        curves = room_for_curves(self._passes * draws, self._tables, self._summary.weights.shape[2])
        return curves, room_for_parameters(draws, self._fitting.design, self._fitting.state), np.empty(draws)

    def warm_up(self, sweeps: int) -> None:
        run_sweeps(self._rng, *self._arguments, sweeps, *self._no_room)

    def sample(self, sweeps: int) -> Draws:
        out, parameters, stretches = self._room(sweeps)
        run_sweeps(self._rng, *self._arguments, sweeps, out, parameters, stretches)
        arrays = out._asdict() if self._passes == 1 else stretched(out, stretches, self._link)
        if self._fitting.design.cluster_mean == NONE:
            del arrays[CURVES_SPILLOVER]
        means, outcomes, arrays = means_of_curves(self._summary, arrays, len(self._tables.cell_groups))
        kept = {name: each for name, each in arrays.items() if name not in self._dropped}
        return draws_of(self._tables, kept | parameters._asdict() | {"means": means, "outcomes": outcomes})
