"""The sensitivity settings as sliders that a result page follows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dpmed.analysis.fit import Fit
from dpmed.errors import InputError
from dpmed.numbers import significant_decimals
from dpmed.report.figures.model import Figure, Layer, Reference
from dpmed.sensitivity.departures import tilt_of
from dpmed.spec import Spec
from dpmed_gui.panels.parts.fields import Field
from dpmed_gui.panels.parts.result_page import ResultPage
from dpmed_gui.widgets.slider import Slider, Span


class SliderField(Field):
    def __init__(
        self,
        page: ResultPage,
        name: str,
        title: str,
        help_text: str,
        *,
        ranges: bool = False,
        read: Callable[[Spec], Any] | None = None,
        write: Callable[[Any], dict[str, Any]] | None = None,
    ) -> None:
        self._page, self.slider = page, Slider(title, ranges=ranges)
        super().__init__(page.workspace, name, title, self.slider, help_text, read=read, write=write)
        if ranges:
            self.heading.addWidget(self.slider.as_range)
        self.slider.dragged.connect(self._follow)
        # Let go where it began, it changes nothing, and the rough numbers must still give way to exact ones.
        self.slider.edited.connect(page.refresh)

    def set_span(self, span: Span) -> None:
        self.slider.set_span(span)
        self.show_value()

    def _follow(self) -> None:
        with suppress(InputError):
            self._page.preview(**self._write(self.slider.value()))


def shown_default(name: str, spec: Spec, fit: Fit | None) -> Any:
    """ε or ρ. Its default depends on the fit, and is rounded only on its way to the box."""
    if (given := getattr(spec, name)) is not None or fit is None or not fit.trial.has_one_scale:
        return given or 0.0
    value = getattr(fit.worlds, name)(spec)
    return round(value, significant_decimals(value, 3))


def spans_for(fit: Fit) -> dict[str, Span]:
    trial, tilt, worlds = fit.trial, tilt_of(fit.trial), fit.worlds
    reach, shift = tilt.reach(trial)[0], trial.family.shift_reach(trial)[0]
    decimals, rho = significant_decimals(trial.family.unit(trial), 3), worlds.rho_given_covariates
    spans = {"confounding": Span(-0.9, 0.9, usual_range=(-0.3, 0.3)), "missing_shift": Span(-shift, shift, decimals)}
    if not trial.has_one_scale:
        return spans
    mediator = worlds.residual_sd or 1.0
    return spans | {
        tilt.name: Span(tilt.at(-reach), tilt.at(reach), decimals, tilt.logarithmic, tilt.usual_range(trial)),
        "epsilon": Span(0, 2 * mediator, significant_decimals(mediator, 3), usual_range=(mediator / 4, mediator)),
        "rho": Span(rho(-0.95), rho(0.95), 3 if worlds.explained else 2, usual_range=(rho(0), rho(0.7))),
    }


def with_marker_at(figure: Figure, x: float) -> Figure:
    """The same figure with its upright line, which marks the value in use, moved."""

    def moved(layer: Layer) -> Layer:
        return replace(layer, at=x) if isinstance(layer, Reference) and layer.axis == "x" else layer

    return replace(figure, panels=tuple(replace(each, layers=tuple(map(moved, each.layers))) for each in figure.panels))
