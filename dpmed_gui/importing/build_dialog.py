"""The builder: one row per person from ADaM or other long tables, by menus."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QTabBar, QTabWidget, QWidget

from dpmed.atomic import atomic_write
from dpmed.data.build.assemble import build_table
from dpmed.data.build.order import Timed
from dpmed.data.build.people import Duplicates
from dpmed.data.build.series import mediators_in_order
from dpmed.data.table import Table
from dpmed.data.write import refuse_overwriting, write_table
from dpmed.errors import InputError
from dpmed.spec import Spec, label_of
from dpmed.spec.reading import Reading
from dpmed.spec.recipe import Measure, Recipe, gathered
from dpmed.spec.roles import Roles
from dpmed.wording import people
from dpmed_gui.importing.base import TableDialog
from dpmed_gui.importing.built_view import Built, BuiltView, summarised
from dpmed_gui.importing.condition_list import Unfinished
from dpmed_gui.importing.file_menu import File, subject_level_beside
from dpmed_gui.importing.measure_page import MeasurePage
from dpmed_gui.importing.people_page import PeoplePage
from dpmed_gui.widgets import dialogs
from dpmed_gui.widgets.basics import button, tool_button
from dpmed_gui.widgets.layouts import boxed, column, row, scrolling
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import GAP
from dpmed_gui.workers import Task
from dpmed_gui.workspace.settings import DEPENDENT, defaults_of

CONTROLS_SHARE = 0.6  # of the dialog's width
ToDo = tuple[str, MeasurePage] | None  # the next choice, and its page
_ADDED = {"covariate": "Add a covariate", "mediator": "Add another mediator", "auxiliary": "Add auxiliary visits"}
_EXPORTS = {"xlsx": "The table, for Excel", "csv": "The table, as CSV", "json": "The recipe, for --build"}


def _saved_measures(spec: Spec) -> Iterator[tuple[str | None, Measure]]:
    """With their roles. The visits of one parameter share a page while they share a role."""
    for role, run in groupby(spec.build.measures if spec.build else (), lambda each: each.role_in(spec)):
        for measure in gathered(run):
            parts = measure.by_visit() if role == "outcome" else [measure]
            yield from ((role, each) for each in parts)


def _saved_pages(spec: Spec) -> list[tuple[str | None, Measure | str | None]]:
    """Each page's role and what it starts with. There is always one for the mediator and one for the outcome."""
    built = list(_saved_measures(spec))
    chosen = {"mediator": spec.mediator, "outcome": (spec.outcome,) if spec.outcome else ()}
    pages: list[tuple[str | None, Measure | str | None]] = []
    for role, names in chosen.items():
        own = [measure for its_role, measure in built if its_role == role]
        as_they_are = [name for name in names if spec.build and all(name not in each.columns for each in own)]
        found: list[Measure | str | None] = [*own, *as_they_are]
        pages += [(role, each) for each in found or [None]]
    return [*pages, *(page for page in built if page[0] not in chosen)]


def _columns_of(chosen: Measure | str) -> list[str]:
    """Those that take their page's role, as the status does of a time to an event."""
    return [chosen] if isinstance(chosen, str) else [each.columns[-1] for each in chosen.by_visit()]


def _mediators(spec: Spec, names: list[str], timed: list[Timed]) -> Roles:
    """An order and paths that were chosen stand, until there are new mediators. New visits make them ordered."""
    new = [name for name in names if name not in spec.mediator]
    mediators = (*(name for name in spec.mediator if name in names), *new)
    series = [measure.series for measure, _ in timed if measure.name in names]
    has_new_visits = any(each.series and each.name in new and series.count(each.series) > 1 for each, _ in timed)
    paths = "ordered" if has_new_visits else spec.paths
    return Roles(
        mediator=mediators_in_order(mediators, timed) if new and paths == "ordered" else mediators, paths=paths
    )


class BuildDialog(TableDialog):
    def __init__(self, path: Path, spec: Spec, parent: QWidget | None = None) -> None:
        super().__init__("Build the analysis table", path, "Use this table", parent)
        self._spec = spec
        self._to_do: ToDo = None
        self._tables: dict[File, Table] = {}
        self._writing = Task(self, must_finish=True)
        self.pages: list[MeasurePage] = []
        self._page_of: dict[str, MeasurePage] = {}  # by the name of a measure
        self.people, self.tabs, self.results = PeoplePage(spec, self._tables), QTabWidget(), BuiltView()
        self._outcome_tab = QTabWidget()
        self.add_button, adding = button("Add", icon="plus", kind="link"), QMenu(self)
        for role, text in _ADDED.items():
            adding.addAction(text, partial(self._add_by_hand, role))
        self.add_button.setMenu(adding)
        self.add_button.setAccessibleName("Add a covariate, another mediator or auxiliary visits")
        self.add_button.setMinimumWidth(66)
        self.tabs.setCornerWidget(self.add_button)
        self.export_button = button("Export…", self._export, "export-variant")
        self.footer.insertWidget(2, self.export_button)
        cards = [Card("", each) for each in (self.tabs, self._outcome_tab)]
        for card in cards:
            card.body.setContentsMargins(1, 1, 1, GAP)
        controls = scrolling(boxed(column(self.people, row(*cards, stretches=(1, 1)), stretches=(0, 1))))
        controls.setFixedWidth(round(CONTROLS_SHARE * self.width()))
        self.lay_out(controls, self.results)
        self.offer(None)
        next_turn = QTimer(self, singleShot=True)  # making the pages in this one would be felt
        next_turn.timeout.connect(self._begin)
        self.finished.connect(next_turn.stop)
        next_turn.start(0)

    def _begin(self) -> None:
        spec = self._spec
        for its_role, saved in _saved_pages(spec):
            self._add_page(its_role, saved)
        self.pages[0].usual_value, self.pages[-1].usual_value = next(iter(spec.mediator), None), spec.outcome
        self._outcome = next(page for page in self.pages if page.role == "outcome")
        if (
            spec.mediator_time is not None
            and spec.build
            and any(each.name == spec.time for each in spec.build.measures)
        ):
            self._outcome.mediator_time.box.setText(label_of(spec.mediator_time))
        self.people.file.chosen.connect(self._set_main)
        self.people.file.progressed.connect(self.show_progress)
        self.people.changed.connect(self._build)
        self.tabs.currentChanged.connect(self._prompt)
        opened, main = self.path, self.path if spec.build else subject_level_beside(self.path)
        self._set_main(main, spec.reading if main == opened else None)
        if main != opened:
            page = self._outcome if opened.stem.lower().startswith("adtte") else self.pages[0]
            page.set_main((main, Reading()), opened)

    def _add_page(self, role: str | None, saved: Measure | str | None) -> MeasurePage:
        page = MeasurePage(role, self._tables, saved)
        is_extra = role not in ("mediator", "outcome") or any(each.role == role for each in self.pages)
        self.pages.append(page)
        tabs = self._outcome_tab if role == "outcome" else self.tabs
        place = tabs.addTab(page, (role or "column").capitalize())
        if is_extra:
            remove = tool_button(
                f"Remove {'these' if role == 'auxiliary' else 'this'} {page.noun}", "close", lambda: self._remove(page)
            )
            remove.setFixedSize(18, 18)
            tabs.tabBar().setTabButton(place, QTabBar.ButtonPosition.RightSide, remove)
        page.changed.connect(self._build)
        page.baseline_button.clicked.connect(partial(self._adjust_for_baseline, page))
        page.file.progressed.connect(self.show_progress)
        return page

    def _add_by_hand(self, role: str) -> None:
        assert self.people.file.file
        start = self.pages[0].at_other_visits() if role == "auxiliary" else None
        self._add_page(role, start).set_main(self.people.file.file)
        self.tabs.setCurrentWidget(self.pages[-1])

    def _adjust_for_baseline(self, page: MeasurePage) -> None:
        assert self.people.file.file
        self._add_page("covariate", page.at_baseline()).set_main(self.people.file.file)

    def _remove(self, page: MeasurePage) -> None:
        self.pages.remove(page)
        page.setParent(None)  # which takes its tab away
        page.deleteLater()
        self._build()

    def _set_main(self, path: Path, options: Reading | None) -> None:
        self.path, main = path, (path, options or Reading())
        self.people.file.show_file(main, path)
        for page in self.pages:
            page.set_main(main)
        self._build()

    def _build(self) -> None:
        self._to_do = None
        self._offer_baselines(None)
        files = [self.people.file, *(page.file for page in self.pages)]
        if problem := next((file.problem for file in files if file.problem), None):
            return self.show_problem(problem)
        if any(file.busy for file in files) or (main := self.people.file.table) is None:
            self.task.cancel()
            self.offer(None)
            return self.show_progress(0, "Reading…")
        try:
            fields = self.people.recipe_fields()
            chosen, to_do = self._measures(fields["id"])
            measures = {page: each for page, each in chosen.items() if isinstance(each, Measure)}
            self._offer_baselines(measures)
            recipe = Recipe.checked({**fields, "measures": tuple(measures.values())})
            if any(each.time_to_event for each in recipe.measures):
                self._outcome.mediator_time.typed()
        except InputError as problem:
            return self.show_problem(problem)
        long = [page.file.table or main for page, measure in measures.items() for _ in measure.by_visit()]
        self._page_of = {each.name: page for page, measure in measures.items() for each in measure.by_visit()}
        given = [(name, page.role or "") for page, each in chosen.items() for name in _columns_of(each)]
        if len(roles := dict(given)) < len(given):
            return self.show_problem(InputError("Two pages give the same column.", fix="Change one, or rename it."))
        spec, arm = self._spec, self.people.arm.value()
        roles |= {each.name: "time" for each in recipe.measures if each.time_to_event}

        def work() -> Built:
            names = [name for name, role in given if role == "mediator"]
            mediators = _mediators(spec, names, list(zip(recipe.measures, long, strict=True)))
            table = build_table(main, recipe, long, mediators, unfinished=to_do is not None)
            for name in {arm, *roles} - {None, *table.frame.columns}:
                raise InputError(
                    f"“{name}” differs between the rows of one person.", fix="Choose its visit, or another column."
                )
            return summarised(table, arm, dict.fromkeys(mediators.mediator, "") | roles, mediators.paths)

        return self.work_out(work, lambda built: self._show(built, recipe, to_do))

    def _offer_baselines(self, measures: dict[MeasurePage, Measure] | None) -> None:
        """On each finished page whose baseline is not yet in the table."""
        taken = {(each.file, each.parameter, each.visits) for each in (measures or {}).values()}
        for page in self.pages:
            baseline = page.at_baseline() if page in (measures or ()) else None
            page.baseline_button.setVisible(
                bool(baseline and (baseline.file, baseline.parameter, baseline.visits) not in taken)
            )

    def _measures(self, person: str | None) -> tuple[dict[MeasurePage, Measure | str], ToDo]:
        """Those that are finished, and the next thing to do."""
        chosen: dict[MeasurePage, Measure | str] = {}
        to_do: ToDo = None
        for page in self.pages:
            try:
                chosen[page] = page.measure(person)
            except Unfinished as unfinished:
                to_do = to_do or (unfinished.text, page)
        return chosen, to_do

    def _show(self, built: Built, recipe: Recipe, to_do: ToDo) -> None:
        self.results.show_built(built)
        self.offer(None if to_do else built.table, people(len(built.table.frame)))
        self._to_do = to_do
        (time := self._outcome.mediator_time).withdraw()
        if to_do:
            self._prompt()
        else:
            self.changes = self._changes(built, recipe)
            said = "\n".join(filter(None, [*built.table.warnings, time.cost]))
            self.notice.say(said, "warning" if built.table.warnings or time.ways else "info")
            self.notice.offer(time.ways)

    def _prompt(self) -> None:
        if self._to_do:
            text, page = self._to_do
            go = ("Go there", partial(self.tabs.setCurrentWidget, page))
            self.notice.say(text, "info", go if page.isHidden() else None)

    def _changes(self, built: Built, recipe: Recipe) -> dict[str, Any]:
        """The reading options, the recipe and the roles. Settings that were about a replaced column are cleared."""
        assert self.people.file.file
        spec, table, outcome = self._spec, built.table, next(iter(built.having("outcome")), None)
        changes = {**dict(self.people.file.file[1]), "build": recipe, "control": self.people.control.value()}
        changes |= {"treatment": self.people.arm.value(), "mediator": built.having("mediator"), "outcome": outcome}
        free = set(table.frame.columns) - {changes["treatment"], *built.roles}
        baseline = built.having("covariate")
        adjusted = (name for name in baseline if name != spec.moderator or name in spec.covariates)
        covariates = (*(name for name in spec.covariates if name in free), *adjusted)
        auxiliary = (*(name for name in spec.auxiliary if name in free), *built.having("auxiliary"))
        changes |= {"paths": built.paths, "auxiliary": auxiliary, "covariates": covariates}
        changes["moderator"] = spec.moderator if spec.moderator in {*free, *baseline} else None
        for role in ("subgroup", "cluster", "weights", "imputation"):
            changes[role] = getattr(spec, role) if getattr(spec, role) in free else None
        if (changes["treatment"], changes["control"]) != (spec.treatment, spec.control):
            changes["active"] = ()
        if changes["treatment"] != spec.treatment:
            changes |= defaults_of("pool", "arm_labels")
        differing = set(recipe.measures) ^ set(spec.build.measures if spec.build else ())
        rebuilt = {name for each in differing for name in each.columns}
        for words in ("labels", "units"):
            changes[words] = {name: text for name, text in getattr(spec, words).items() if name not in rebuilt}
        typed = {*covariates, *auxiliary, changes["moderator"], *(set(changes["mediator"]) - rebuilt)}
        for stated in ("categorical", "numeric"):
            changes[stated] = tuple(name for name in getattr(spec, stated) if name in typed)
        if changes["mediator"] != spec.mediator or rebuilt & set(spec.mediator):
            changes |= defaults_of(*DEPENDENT["mediator"])
        if outcome and (outcome != spec.outcome or outcome in rebuilt):
            changes |= defaults_of(*DEPENDENT["outcome"]) | {"event": built.event}
        return changes | self._event_roles(built, recipe, changes)

    def _event_roles(self, built: Built, recipe: Recipe, changes: dict[str, Any]) -> dict[str, Any]:
        if not (measure := next((each for each in recipe.measures if each.time_to_event), None)):
            return {}
        mediators = built.having("mediator")
        subject = (
            mediators,
            [each for each in recipe.measures if each.name in mediators],
            built.table.label(measure.name),
        )
        time = self._outcome.mediator_time.settle(built.table, measure, mediators, subject)
        # The competing event may since have been chosen as the event.
        kept = self._spec.time == measure.name and "event" not in changes
        roles = {"time": measure.name} if kept else measure.event_roles()
        return roles | {"mediator_time": time}

    def offer(self, table: Table | None, status: str = "") -> None:
        super().offer(table, status)
        self.export_button.setEnabled(table is not None)

    def show_problem(self, problem: InputError) -> None:
        super().show_problem(problem)
        if isinstance(problem, Unfinished):
            self.notice.say(problem.text)
        elif isinstance(problem, Duplicates) and (page := self._page_of.get(problem.measure)):
            add = page.conditions.add
            self.notice.offer({f"Keep “{each.values[0]}”": partial(add, each) for each in problem.conditions})
        self.results.show_built(None)

    def _export(self) -> None:
        table, recipe = self.table, self.changes["build"]
        if table is None or not (path := dialogs.choose_to_save(self, "Export", "analysis table", _EXPORTS)):
            return

        def write() -> None:
            if path.suffix.lower() != ".json":
                return write_table(table, path)
            refuse_overwriting(path, table.files)
            with atomic_write(path) as stream:
                stream.write(recipe.model_dump_json(indent=2, exclude_defaults=True).encode())
            return None

        saved = f"Exported {path.name}."
        self._writing.start(write, lambda _: self.notice.say(saved, "good"), self.notice.show_problem)
