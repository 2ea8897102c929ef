"""Each builder takes a result, optionally one of its fits, and where they matter the keywords of `Sensitivity`.

Without a fit, a table holds every arm and mediator. One that does not apply raises `InputError` with the reason.
"""

from dpmed.report.tables.assumptions import censoring_tipping_points, missing_tipping_points, tipping_points
from dpmed.report.tables.between_people import assumption5, assumption5_in_practice
from dpmed.report.tables.controlled import controlled_table
from dpmed.report.tables.design import clusters
from dpmed.report.tables.diagnostics import checks, convergence, influence, other_models, overlap, prior_sensitivity
from dpmed.report.tables.estimates import effects, means, scales, subgroup_differences, subgroups
from dpmed.report.tables.grid import sensitivity
from dpmed.report.tables.headline import headline
from dpmed.report.tables.links import links
from dpmed.report.tables.moderation import moderation_change_table, moderation_table
from dpmed.report.tables.participants import baseline, column_types, flow
from dpmed.report.tables.paths import mediator_links_table, path_differences_table, paths_table
from dpmed.report.tables.robustness import robustness
from dpmed.report.tables.summaries import summaries

__all__ = [
    "assumption5",
    "assumption5_in_practice",
    "baseline",
    "censoring_tipping_points",
    "checks",
    "clusters",
    "column_types",
    "controlled_table",
    "convergence",
    "effects",
    "flow",
    "headline",
    "influence",
    "links",
    "means",
    "mediator_links_table",
    "missing_tipping_points",
    "moderation_change_table",
    "moderation_table",
    "other_models",
    "overlap",
    "path_differences_table",
    "paths_table",
    "prior_sensitivity",
    "robustness",
    "scales",
    "sensitivity",
    "subgroup_differences",
    "subgroups",
    "summaries",
    "tipping_points",
]
# By the names in `choices.TABLES`. The suffix only keeps a builder from hiding its module.
BUILDERS = {name.removesuffix("_table"): globals()[name] for name in __all__}
