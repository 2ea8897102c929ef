"""One of a result's figures, by its name."""

from typing import TYPE_CHECKING, Any

from dpmed.analysis.fitted import Fitted
from dpmed.progress import Progress, no_progress
from dpmed.report import figures
from dpmed.report.choices import FIGURES, check_names
from dpmed.report.figures.model import Figure
from dpmed.report.narrowing import checked_fit
from dpmed.spec.figure_look import FigureLook, look_of

if TYPE_CHECKING:
    import matplotlib.figure


def named_figure(result: Fitted, name: str, chosen: dict[str, Any], progress: Progress = no_progress) -> Figure:
    """`chosen` is from `checked_fit`."""
    if name in ("forest", "confounding_curves") and not chosen:
        return getattr(figures, name)(result)
    if name == "other_models":
        return figures.other_models(result, result.fit(**chosen), progress)
    if not result.fits[0].trial.several or chosen["mediator"] not in result.spec.mediator:
        return getattr(figures, name)(result.fit(**chosen))
    fit = result.fit(chosen["active"])
    if name == "controlled_curve_figure":
        return figures.controlled_curve_figure(fit, chosen["mediator"])
    return getattr(figures, name)(fit.along_each[result.spec.mediator.index(chosen["mediator"])])


def plot(
    result: Fitted, name: str, active: str | None, mediator: str | None, settings: dict[str, Any]
) -> "matplotlib.figure.Figure":
    """`settings` are those of a `FigureLook`, which amend the spec's, and any others that need no refit."""
    from dpmed.report.writers.drawing import canvas_of  # slow to import

    check_names("figure", [name], FIGURES)
    own = {field: value for field, value in settings.items() if field in FigureLook.model_fields}
    result = result.with_settings(**{field: value for field, value in settings.items() if field not in own})
    look = look_of(result.spec.figures, name).amended(own)
    result = result.with_settings(figures={name: dict(look)})
    chosen = checked_fit(result.plan, None, name, active, mediator)
    return canvas_of(named_figure(result, name, chosen), result.warnings)
