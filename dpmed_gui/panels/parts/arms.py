"""Pooling two arms at a time, and separating them again."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import Any

from dpmed.spec import Spec
from dpmed.spec.presentation import LONGEST_LABEL
from dpmed_gui.widgets.combos import ListOnlyCombo
from dpmed_gui.workspace import Workspace


def arms_after_pooling(arms: Sequence[str], spec: Spec) -> list[str]:
    """Each pool stands at the place of its first arm."""
    pool_of = {arm: name for name, members in spec.pool.items() for arm in members}
    return list(dict.fromkeys([*(pool_of.get(arm, arm) for arm in arms), *spec.pool]))


def _without(spec: Spec, names: Sequence[str]) -> dict[str, Any]:
    """These pools go, with their labels."""
    gone = [name for name in names if name in spec.pool]
    return {
        field: {name: value for name, value in getattr(spec, field).items() if name not in gone}
        for field in ("pool", "arm_labels")
    }


def pooled(spec: Spec, pair: tuple[str, str]) -> dict[str, Any]:
    members = tuple(arm for each in pair for arm in spec.pool.get(each, (each,)))
    name, changes = " or ".join(members), _without(spec, pair)
    if any(arm in spec.arm_labels for arm in pair):
        changes["arm_labels"][name] = " or ".join(spec.arm_labels.get(arm, arm) for arm in pair)[:LONGEST_LABEL]
    control = name if spec.control in pair else spec.control
    active = dict.fromkeys(name if arm in pair else arm for arm in spec.active)
    changes["pool"][name] = members
    return changes | {"control": control, "active": tuple(arm for arm in active if arm != control)}


def separated(spec: Spec, name: str) -> dict[str, Any]:
    active = tuple(arm for each in spec.active for arm in (spec.pool[name] if each == name else (each,)))
    return _without(spec, [name]) | {"control": None if spec.control == name else spec.control, "active": active}


class PoolMenu(ListOnlyCombo):
    """Its entries are commands, and its face says what is pooled."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Pooled arms")
        self._workspace = workspace
        self._commands: dict[str, partial[dict[str, Any]]] = {}

    def offer(self, arms: Sequence[str]) -> None:
        spec = self._workspace.spec
        arms = arms_after_pooling(arms, spec)
        pairs = combinations(arms, 2) if len(arms) > 2 else ()
        self._commands = {f"Separate {name}": partial(separated, name=name) for name in spec.pool}
        self._commands |= {f"Pool {pair[0]} with {pair[1]}": partial(pooled, pair=pair) for pair in pairs}
        self.set_options({text: text for text in self._commands}, None)
        self.setPlaceholderText("; ".join(spec.pool) or "None")

    def changes(self, command: str) -> dict[str, Any]:
        return self._commands[command](self._workspace.spec)
