"""The way from mediators that are analysed together to χ and Assumption 5, which are about one."""

from itertools import count

from PySide6.QtWidgets import QPushButton

from dpmed.data.trial import Trial
from dpmed_gui.widgets.basics import button
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.analysis import Analysis


def why_not(what: str, trials: list[Trial]) -> str:
    """Empty where they all have one scale."""
    if trials[0].several:
        return f"{what} is about one mediator, and here several are analysed together."
    unordered = next((each.mediator.label for each in trials if not each.has_one_scale), None)
    return f"{what} needs a mediator whose levels are in order, and those of “{unordered}” are not." * bool(unordered)


def _analyse_separately(workspace: Workspace) -> None:
    """As another analysis, so that the joint result is kept. One that is there already is taken up."""
    current, analyses = workspace.current, list(workspace.analyses)
    inputs = current.inputs._replace(spec=workspace.spec.replace(paths="separate"))
    same = (each for each in analyses if each.inputs.table is inputs.table and each.inputs.spec.same_fit(inputs.spec))
    if (found := next(same, None)) is None:
        names = (f"{current.name}, one at a time" + f" {number}" * (number > 1) for number in count(1))
        name = next(name for name in names if name not in {each.name for each in analyses})
        analyses.append(found := Analysis(name, inputs))
    workspace.set_analyses(analyses, analyses.index(found))
    if found is not current:
        workspace.message.emit(f"This is “{found.name}”. The joint result stays in “{current.name}”.")
    if found.fitted is None or found.out_of_date:
        workspace.runner.start()


def one_at_a_time_button(workspace: Workspace) -> QPushButton:
    made = button("Analyse them one at a time", lambda: _analyse_separately(workspace), "play")
    made.setToolTip("Run this as a further analysis, and keep the joint one")
    return made
