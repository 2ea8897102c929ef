"""The regression model of such an outcome, as a chain that the driver can run."""

from collections.abc import Sequence

import numpy as np

from dpmed.models.curves import CURVE_ARRAYS, means_of_curves
from dpmed.models.posterior import Draws
from dpmed.models.regression.chain import draws_of
from dpmed.models.regression.parameters import by_pass, room_for_parameters
from dpmed.models.regression.scored.draws import Averaging, Fitting, Kept, run_sweeps
from dpmed.models.regression.scored.outcome import Predictor, ScoredOutcome
from dpmed.models.regression.scored.stretching import stretched
from dpmed.outcomes.family import Summary
from dpmed.standardise.parts import Parts, Sources, curve_workspace, room_for_curves
from dpmed.standardise.tables import Tables, workspace_for


def _parts_of(fitting: Fitting, sources: Sources, outcome: ScoredOutcome) -> Parts:
    (design, _, state, *_), count, has_auxiliary = fitting, len(outcome.predictors), len(sources.auxiliary) > 0
    components, size = len(design.components), len(state.weights)
    models = slice(design.components["model"][0], design.components["model"][-1] + 1)
    predictors, slopes = (
        each[design.latent_models :].copy() if has_auxiliary else each[design.latent_models :]
        for each in (state.predictors, state.slopes)
    )
    intercept, slope, tangents = np.zeros((3, components, count, 2, size), np.float32)
    return Parts(
        mediated=np.array([each is not Predictor.EARLY for each in outcome.predictors]),
        link=outcome.link,
        real=state.predictors[design.latent_models :],
        outcome=predictors,
        slopes=slopes,
        errors=np.zeros((count * has_auxiliary, 2, size), np.float32),
        error_variances=np.zeros((count, 2)),
        outcome_sd=np.ones(2),
        intercept=intercept,
        slope=slope,
        tangents=tangents,
        curve=np.zeros((components, count, 2, sources.neighbours.shape[2])),
        model_predictors=state.predictors[models],
        model_slopes=state.slopes[models],
        model_precisions=state.precisions[models],
        mediator=np.zeros((components, 2, size), np.float32),
        mediator_sd=np.ones((components, 2)),
    )


class ScoredChain:
    def __init__(
        self,
        fitting: Fitting,
        arrays: tuple,
        sources: Sources,
        tables: Sequence[Tables],
        outcome: ScoredOutcome,
        summary: Summary,
        keeps_curves: bool,
        rng: np.random.Generator,
    ) -> None:
        """It changes `fitting`, the outcome's `arrays` and `sources`. Its draws' means are those of `summary`."""
        self._fitting, self._summary, self._rng, self._dropped = (
            fitting,
            summary,
            rng,
            () if keeps_curves else CURVE_ARRAYS,
        )
        parts, knots = _parts_of(fitting, sources, outcome), summary.weights.shape[2]
        work = workspace_for(tables[0], len(sources.weights)), curve_workspace(sources, len(parts.mediated), knots)
        self._averaging = Averaging(sources, parts, *work, outcome.baseline(arrays).reshape(-1))
        self._arguments = fitting, arrays, self._averaging
        self._passes = 1 + bool(len(fitting.resampling.widths))
        self._no_room = self._room(0)

    def _room(self, draws: int) -> Kept:
        (design, _, state, *_), (sources, parts, *_, baseline), rows = (
            self._fitting,
            self._averaging,
            self._passes * draws,
        )
        return Kept(
            room_for_curves(rows, sources, self._summary.weights.shape[2]),
            room_for_parameters(rows, design, state, len(parts.mediated)),
            np.empty((rows, len(baseline)), np.float32),
            np.ones(draws),
        )

    def warm_up(self, sweeps: int) -> None:
        run_sweeps(self._rng, *self._arguments, sweeps, self._no_room)

    def sample(self, sweeps: int) -> Draws:
        (sources, parts, *_), (out, parameters, baselines, stretches) = self._averaging, (kept := self._room(sweeps))
        run_sweeps(self._rng, *self._arguments, sweeps, kept)
        arrays = out._asdict() if self._passes == 1 else stretched(out, stretches, parts.link)
        arrays = {name: each for name, each in arrays.items() if all(each.shape[1:])}
        means, outcomes, arrays = means_of_curves(self._summary, arrays, len(sources.lattice.groups))
        arrays = {name: each for name, each in arrays.items() if name not in self._dropped}
        arrays |= {"baselines": baselines.reshape(sweeps, self._passes, baselines.shape[1]), "stretches": stretches}
        return draws_of(
            self._fitting.design, arrays | by_pass(parameters, self._passes) | {"means": means, "outcomes": outcomes}
        )
