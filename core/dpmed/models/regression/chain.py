"""The regression model as a chain that the driver can run."""

from collections.abc import Sequence

import numpy as np

from dpmed.models.posterior import Draws
from dpmed.models.regression.design import Design, People, State
from dpmed.models.regression.draws import run_sweeps
from dpmed.models.regression.parameters import Parameters, by_pass, room_for_parameters
from dpmed.models.regression.state import completed, scratch_for, starting_state
from dpmed.standardise.tables import Predictions, Sample, Standardised, Tables, room_for, workspace_for


def _sample_of(design: Design, people: People, state: State) -> Sample:
    own = design.components[0]
    return Sample(
        arm_edges=design.arm_edges,
        weights=state.weights,
        raw_line=people.columns[own["first"]],
        latent=people.latent[own["model"]],
        censoring=design.censoring[own["model"]],
        points=people.points[0],
        cells=people.cells[0],
    )


def _predictions_of(design: Design, state: State, tables: Tables) -> Predictions:
    """Room for the parts of the outcome's predictor."""
    intercept, slope, tangents = np.zeros((3, 2, len(state.weights)), np.float32)
    return Predictions(
        outcome=state.predictors[-1],
        intercept=intercept,
        slope=slope,
        tangents=tangents,
        curve=np.zeros((2, tables.neighbours.shape[1])),
        outcome_sd=np.ones(2),
        mediator=state.predictors[design.components[0]["model"]],
        mediator_sd=np.ones(2),
    )


def draws_of(design: Design, arrays: dict[str, np.ndarray]) -> Draws:
    """From the fields of `Standardised` and `Parameters`. Several mediators are traced by their effects instead."""
    (first, *others), links, curve_scale, traces = design.components, arrays["links"], arrays.pop("curve_scale"), {}
    if not others:
        traces = {"Treatment to mediator": links[:, 0, 0], "Mediator to outcome": links[:, 1, 0]}
        traces |= {"Curve scale": curve_scale} if first["end"] - first["first"] > 2 else {}
    return Draws(arrays.pop("means"), arrays.pop("shares"), arrays.pop("outcomes"), traces, arrays)


class RegressionChain:
    """Of one mediator. With several it can only warm up, as the pilot does."""

    def __init__(
        self, design: Design, people: People, tables: Tables, points: Sequence[np.ndarray], rng: np.random.Generator
    ) -> None:
        """`points` are the starting values of whatever is missing."""
        self.design, self._tables, self._rng = design, tables, rng
        self.people = people = completed(design, people, points)
        self.state = state = starting_state(rng, design, people)
        sample, predicted = _sample_of(design, people, state), _predictions_of(design, state, tables)
        work = workspace_for(tables, len(state.weights))
        self._no_room = self._room(0)
        self._arguments = design, people, state, scratch_for(design, people), tables, sample, predicted, work

    def _room(self, draws: int) -> tuple[Standardised, Parameters]:
        return room_for(draws, len(self._tables.cell_groups)), room_for_parameters(draws, self.design, self.state, 1)

    def warm_up(self, sweeps: int) -> None:
        run_sweeps(self._rng, *self._arguments, sweeps, *self._no_room)

    def sample(self, sweeps: int) -> Draws:
        out, parameters = self._room(sweeps)
        run_sweeps(self._rng, *self._arguments, sweeps, out, parameters)
        out = out._replace(links=out.links[..., np.newaxis], score_variances=out.score_variances[..., np.newaxis])
        return draws_of(self.design, out._asdict() | by_pass(parameters, 1))
