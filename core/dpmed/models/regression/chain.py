"""The regression model as a chain that the driver can run."""

from collections.abc import Sequence

import numpy as np

from dpmed.models.posterior import Draws
from dpmed.models.regression.design import Design, People, State
from dpmed.models.regression.draws import Parameters, room_for_parameters, run_sweeps
from dpmed.models.regression.state import completed, scratch_for, starting_state
from dpmed.standardise.tables import Predictions, Sample, Standardised, Tables, room_for, workspace_for


def sample_of(design: Design, people: People, state: State) -> Sample:
    return Sample(
        arm_edges=design.arm_edges,
        weights=state.weights,
        raw_line=people.columns[design.first_feature],
        latent=people.latent[design.mediator_model],
        censoring=design.censoring[design.mediator_model],
        points=people.points,
        cells=people.cells,
    )


def predictions_of(design: Design, state: State, tables: Tables, index: int) -> Predictions:
    """Room for the parts of that model's predictor."""
    intercept, slope, tangents = np.zeros((3, 2, len(state.weights)), np.float32)
    return Predictions(
        outcome=state.predictors[index],
        intercept=intercept,
        slope=slope,
        tangents=tangents,
        curve=np.zeros((2, tables.neighbours.shape[1])),
        outcome_sd=np.ones(2),
        mediator=state.predictors[design.mediator_model],
        mediator_sd=np.ones(2),
    )


def draws_of(tables: Tables, arrays: dict[str, np.ndarray]) -> Draws:
    """From the fields of `Standardised` and `Parameters`."""
    traces = {"Treatment to mediator": arrays["links"][:, 0], "Mediator to outcome": arrays["links"][:, 1]}
    curve_scale = arrays.pop("curve_scale")
    if tables.neighbours.shape[1] > 2:
        traces["Curve scale"] = curve_scale
    return Draws(arrays.pop("means"), arrays.pop("shares"), arrays.pop("outcomes"), traces, arrays)


class RegressionChain:
    def __init__(
        self, design: Design, people: People, tables: Tables, points: Sequence[np.ndarray], rng: np.random.Generator
    ) -> None:
        """`points` are the starting values of whatever is missing."""
        self.design, self._tables, self._rng = design, tables, rng
        self.people = people = completed(design, people, points)
        self.state = state = starting_state(rng, design, people)
        sample, predicted = sample_of(design, people, state), predictions_of(design, state, tables, -1)
        work = workspace_for(tables, len(state.weights))
        self._no_room = self._room(0)
        self._arguments = design, people, state, scratch_for(design, people), tables, sample, predicted, work

    def _room(self, draws: int) -> tuple[Standardised, Parameters]:
        return room_for(draws, len(self._tables.cell_groups)), room_for_parameters(draws, self.design, self.state)

    def warm_up(self, sweeps: int) -> None:
        run_sweeps(self._rng, *self._arguments, sweeps, *self._no_room)

    def sample(self, sweeps: int) -> Draws:
        out, parameters = self._room(sweeps)
        run_sweeps(self._rng, *self._arguments, sweeps, out, parameters)
        return draws_of(self._tables, out._asdict() | parameters._asdict())
