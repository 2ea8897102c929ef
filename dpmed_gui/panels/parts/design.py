"""The trial's design, which says what roles it needs."""

from dpmed.errors import InputError
from dpmed_gui.widgets.combos import TickCombo
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import defaults_of

USUAL = "Individually randomised"
DESIGNS = {"cluster": "Clusters", "weights": "Sampling weights", "imputation": "Imputed sets"}


class DesignMenu(TickCombo):
    """A design that is ticked holds up the run until it has its column, so that it is never silently left out."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Design")
        self._workspace = workspace
        self.edited.connect(self._commit)
        workspace.spec_changed.connect(self._refresh)
        workspace.plan_changed.connect(self._refresh)
        self._refresh()

    def _commit(self) -> None:
        workspace, before = self._workspace, self._roles()
        made_usual = bool(before) and USUAL in self.ticked
        roles = [role for role, text in DESIGNS.items() if text in self.ticked and not made_usual]
        for role in set(roles) - set(before):
            text = f"Choose the column that gives the {DESIGNS[role].lower()}."
            workspace.set_mistyped(role, InputError(text, fix="If there are none, untick them under Design."))
        for role in (gone := set(before) - set(roles)):
            workspace.set_mistyped(role, None)
        workspace.edit(**defaults_of(*gone))
        self._refresh()

    def _roles(self) -> list[str]:
        return [role for role in DESIGNS if getattr(self._workspace.spec, role) or role in self._workspace.mistyped]

    def _refresh(self) -> None:
        for role in filter(lambda role: getattr(self._workspace.spec, role), DESIGNS):
            self._workspace.set_mistyped(role, None)
        self.offer_several([USUAL, *DESIGNS.values()], tuple(DESIGNS[role] for role in self._roles()) or (USUAL,))
