"""What stopped the analysis, with a button for each way forward."""

from functools import partial

from PySide6.QtCore import Signal

from dpmed.errors import InputError, Offer
from dpmed.spec.reading import Reading
from dpmed_gui.widgets.focus import reveal
from dpmed_gui.widgets.offer_notice import OfferNotice
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import DESIGN_ROLES, is_unanswered


class StopNotice(OfferNotice):
    setting_wanted = Signal(str)  # one whose value only the user can give, or a role that may be out of sight

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: tuple[object, ...] = ()
        workspace.plan_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        problem = self._workspace.problem
        stop = problem if problem and problem.offers else None
        if (shown := (str(stop), stop.offers, self._workspace.path) if stop else ()) != self._shown:
            self._shown = shown
            self._show(stop)

    def _show(self, stop: InputError | None) -> None:
        if stop is None:
            self.say("")
            return
        tone = "info" if is_unanswered(stop, self._workspace.spec) else "problem"
        self.say("\n\n".join(filter(None, [stop.text, stop.fix])), tone)
        ways = {offer.label + "…" * bool(offer.asks): offer for offer in stop.offers}
        self.offer({label: partial(self._take, offer) for label, offer in ways.items()})
        for made, offer in zip(self.buttons, ways.values(), strict=True):
            made.setEnabled(self._workspace.path is not None or not (_rereads(offer) or offer.asks == "build"))
        reveal(self)

    def _take(self, offer: Offer) -> None:
        self._workspace.edit(**offer.settings)
        if _rereads(offer):
            self._workspace.command_wanted.emit("Reload the data")
        if offer.asks == "build":
            self._workspace.command_wanted.emit("Build the table")
        elif offer.asks:
            self.setting_wanted.emit(offer.asks)
        elif role := next(filter(offer.settings.get, DESIGN_ROLES), None):
            self.setting_wanted.emit(role)


def _rereads(offer: Offer) -> bool:
    return any(setting in Reading.model_fields for setting in offer.settings)
