"""Laying the user's words over a plan or a result, which may be of other columns than are now chosen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dpmed.spec import Spec
from dpmed_gui.workspace.settings import WORDS_ABOUT, defaults_of

if TYPE_CHECKING:
    from dpmed.analysis.plan import Plan


def words_for(plan: Plan, spec: Spec) -> dict[str, Any]:
    """Those of the spec's words that speak of this plan."""
    columns, arms = plan.table.frame.columns, plan.coded.treatment.levels or ()
    words: dict[str, Any] = {
        name: {column: text for column, text in getattr(spec, name).items() if column in columns}
        for name in ("labels", "units")
    }
    words["arm_labels"] = {arm: text for arm, text in spec.arm_labels.items() if arm in arms}
    words["better"] = spec.better if spec.better in plan.family.directions else None
    others = (
        name for name, roles in WORDS_ABOUT.items() if any(getattr(spec, at) != getattr(plan.spec, at) for at in roles)
    )
    return words | defaults_of(*others)


def worded_plan(plan: Plan, spec: Spec) -> Plan:
    """The same plan if it has these words already."""
    wanted = plan.spec.replace(**words_for(plan, spec))
    return plan if wanted == plan.spec else plan.with_spec(wanted)
