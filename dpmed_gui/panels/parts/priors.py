"""The priors of each model, and the picture of the Dirichlet-process prior over the data."""

from itertools import product

import numpy as np
from PySide6.QtWidgets import QWidget

from dpmed.analysis.names import arm_name
from dpmed.data.trial import Trial
from dpmed.models.dp.prior_picture import prior_picture
from dpmed.report.figures import model
from dpmed.report.figures.parts import mediator_axis, wrapped
from dpmed.spec import Spec
from dpmed.spec.regression_priors import RegressionPriors
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.layouts import Part
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.surfaces import Card, Fold
from dpmed_gui.widgets.theme import GAP, SMALL
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import defaults_of

PRESETS = {"default": "Recommended", "published": "As published in 2012"}
KERNELS = {None: "As in the preset", "percentile": "Percentile", "poisson": "Poisson"}
SHARING = {None: "As in the preset", False: "One for each outcome group", True: "Shared within an arm"}
RANGE, MIXTURE = ("from", "to"), ("W", "α1", "β1", "α2", "β2")


class _Priors(Card):
    def __init__(self, workspace: Workspace, title: str) -> None:
        super().__init__(title)
        self.workspace, self.fields = workspace, dict[str, Field]()
        self.body.setSpacing(GAP + SMALL)
        self.header.addWidget(button("Reset", self._reset, kind="link"))

    def _field(self, name: str, title: str, editor: QWidget) -> Field:
        self.fields[name] = Field(self.workspace, name, title, editor)
        return self.fields[name]

    def _reset(self) -> None:
        self.workspace.reset(*self.fields)

    @property
    def in_question(self) -> bool:
        """Whether any is changed or at fault, in which case it stays in view under the other model."""
        spec, defaults = self.workspace.spec, defaults_of(*self.fields)
        return any(
            getattr(spec, name) != value or self.workspace.problem_with(name) for name, value in defaults.items()
        )


class DpPriorsCard(_Priors):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Dirichlet-process priors")
        field = self._field
        self.body.addWidget(field("preset", "Preset", Combo("Preset", PRESETS)))
        self.body.addWidget(field("k_range", "Concentration, K", Numbers("K", RANGE)))
        parts: list[Part] = [
            field("kernel", "Kernel", Combo("Kernel", KERNELS)),
            field("base", "Base: a weight and two Betas’ shapes", Numbers("Base", MIXTURE)),
            field("shape_limit", "Largest Beta shape", Numbers("Largest Beta shape", blank="as in the preset")),
            field("shape_taper", "Taper of the shapes", Numbers("Taper of the shapes", blank="as in the preset")),
            field("shared_base", "Base and K", Combo("Base and K", SHARING)),
        ]
        for arm in ("control", "active"):
            parts.append(field(f"{arm}_k_range", f"K in the {arm} arm", Numbers(f"K, {arm} arm", RANGE, "as above")))
            parts.append(field(f"{arm}_base", f"Base in the {arm} arm", Numbers(f"Base, {arm} arm", MIXTURE)))
        self.fold = Fold("Kernel, base and each arm", *parts)
        self.body.addWidget(self.fold)


class RegressionPriorsCard(_Priors):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Regression priors")
        titles = {name: name.replace("_", " ").capitalize() for name in RegressionPriors.model_fields}
        self.fold = Fold("Prior scales", *(self._field(name, title, Numbers(title)) for name, title in titles.items()))
        self.body.addWidget(self.fold)


def prior_figure(spec: Spec, trials: list[Trial]) -> model.Figure:
    panels = []
    for trial, arm in product(trials, (0, 1)):
        picture = prior_picture(trial, spec.dp_prior(), arm)
        x = np.repeat(picture.values, 2)[1:]
        lower, upper, mean, observed, *examples = (
            np.repeat(each, 2)[:-1]
            for each in (picture.lower, picture.upper, picture.mean, picture.observed, *picture.examples[:3])
        )
        layers: tuple[model.Layer, ...] = (
            model.Band(x, lower, upper, "active", "90% of the prior"),
            *(model.Line(x, each, "muted", "Draws from it", "solid", thin=True) for each in examples),
            model.Line(x, mean, "active", "Its mean"),
            model.Line(x, observed, "direct", "Data", "solid"),
        )
        y = model.Axis("Share at or below", (0, 1.02))
        panels.append(model.Panel(layers, mediator_axis(trial), y, wrapped(arm_name(trial, arm), 34, 1)))
    note = "The mediator's distribution before the data are used. A prior that suits the trial holds the data's curve."
    return model.Figure("prior", "The prior over the data", tuple(panels), columns=2, note=note)
