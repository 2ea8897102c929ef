"""Which of the Data step's fields apply, and what they show where the user has chosen nothing."""

from collections.abc import Mapping
from typing import Any

from dpmed.outcomes import FAMILIES, Family
from dpmed.spec import Spec
from dpmed_gui.panels.parts.role_field import RoleField
from dpmed_gui.panels.parts.words import directions
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.outcome import has_event, stated_family
from dpmed_gui.workspace.settings import DESIGN_ROLES, TYPES

Found = Mapping[str, Any]  # by `look_up`


def applying(spec: Spec, found: Found, family: Family | None) -> dict[str, bool]:
    """Whether the outcome and the arms call for each field that comes and goes."""
    stated = stated_family(spec)
    applies = {role: bool(family and role in family.roles) for each in FAMILIES.values() for role in each.roles}
    applies["competing"] &= len(found["event"]) > 2
    applies["outcome_order"] &= len(found["outcome_order"]) > 1
    applies |= dict.fromkeys((*DESIGN_ROLES, "as_is"), False)
    return applies | {
        "event": has_event(stated) if stated else len(found["event"]) == 2,
        "mediator_order": len(found["mediator_order"]) > 1,
        "pool": len(found["control"]) > 2,
    }


def show_implied(fields: Mapping[str, RoleField], workspace: Workspace, found: Found, family: Family | None) -> None:
    """What needed no choice, such as the event of a 0/1 column or the order of a factor, is shown as it is used."""
    spec, plan, stated = workspace.spec, workspace.plan, stated_family(workspace.spec)
    trial = plan.comparisons[0].trial if plan else None
    fields["control"].editor.setPlaceholderText(trial.arm_names[0] if trial else "Choose…")
    event = trial.family.event(trial.outcome) if trial else None
    fields["event"].editor.setPlaceholderText(event or "Choose…")
    others = [status for status in found["event"] if status != (spec.event or event)]
    fields["competing"].editor.set_options(others, spec.competing)
    seen = f"Auto: {family.title.lower()}" if family and not stated else "As the data show"
    kinds = {name: each.title for name, each in FAMILIES.items()}
    fields["outcome_type"].editor.set_options({None: seen} | kinds, stated.name if stated else None)
    fields["better"].editor.set_options(directions(family), spec.better)
    fields["better"].editor.setEnabled(bool(family or spec.better))
    ordered = trial and "outcome_order" in trial.family.roles and trial.outcome.name == spec.outcome
    grades = trial.outcome.levels if trial and ordered else found["outcome_order"]
    fields["outcome_order"].editor.set_options(grades, spec.outcome_order)
    covariates = plan.comparisons[0].randomised.covariates if plan else ()
    types = dict.fromkeys(spec.covariates, "type") | {each.name: TYPES[each.levels is not None] for each in covariates}
    types |= {name: kind for kind in TYPES for name in getattr(spec, kind)}
    fields["covariates"].editor.set_notes(types)
