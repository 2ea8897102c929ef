"""Each builder takes a fit and, where they matter, the keywords of `Sensitivity`, and gives a `model.Figure`.

Where there is nothing to draw, the figure has no panels and its `message` says why.
"""

from dpmed.report.figures.between_people import assumption5, gains_and_losses
from dpmed.report.figures.by_family import outcome_figures
from dpmed.report.figures.chains import autocorrelation, ranks, traces
from dpmed.report.figures.checks import mediator_fit, other_models, outcome_fit
from dpmed.report.figures.clusters import cluster_means
from dpmed.report.figures.confounding import confounding_curve, confounding_curves
from dpmed.report.figures.controlled import controlled_curve_figure, controlled_figure
from dpmed.report.figures.copula import joint
from dpmed.report.figures.estimates import densities, forest
from dpmed.report.figures.grades import grade_bars
from dpmed.report.figures.mediator import histogram, outcome_curve, overlap
from dpmed.report.figures.moderation import moderated_links_figure, moderation_figure
from dpmed.report.figures.path_diagram import diagram
from dpmed.report.figures.paths import paths_figure
from dpmed.report.figures.through_time import effects_through_time, event_curves
from dpmed.report.figures.tilt import contour, sensitivity_curve

__all__ = [
    "assumption5",
    "autocorrelation",
    "cluster_means",
    "confounding_curve",
    "confounding_curves",
    "contour",
    "controlled_curve_figure",
    "controlled_figure",
    "densities",
    "diagram",
    "effects_through_time",
    "event_curves",
    "forest",
    "gains_and_losses",
    "grade_bars",
    "histogram",
    "joint",
    "mediator_fit",
    "moderated_links_figure",
    "moderation_figure",
    "other_models",
    "outcome_curve",
    "outcome_figures",
    "outcome_fit",
    "overlap",
    "paths_figure",
    "ranks",
    "sensitivity_curve",
    "traces",
]
