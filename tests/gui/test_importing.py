import json

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar

from dpmed import Spec
from dpmed.data.load import load_table
from dpmed.spec.reading import Reading
from dpmed_gui.importing import BuildDialog, ImportDialog
from dpmed_gui.widgets import dialogs
from dpmed_gui.workers import large_files
from tests.data.build.study import (
    DAYS,
    EXPECTED,
    MEDIATOR,
    OUTCOME,
    RECIPE,
    SERIES,
    SURVIVAL,
    adsl,
    adtte,
    advs,
    many_visits,
    save_study,
)
from tests.data.test_design_stops import COUNTS


@pytest.fixture
def opened(qtbot, settle):
    def show(kind, path, **settings):
        dialog = kind(path, Spec(**settings))
        qtbot.addWidget(dialog)
        dialog.show()
        settle()
        return dialog

    return show


@pytest.fixture
def pick(settle):
    def pick(menu, value):
        menu.setCurrentIndex(index := menu.values.index(value))
        menu.activated.emit(index)
        settle()

    return pick


def assert_repeatable(dialog):
    assert dialog.accept_button.isEnabled(), dialog.notice.text()
    again = load_table(dialog.path, Spec(**dialog.changes))
    assert (again.checksum, again.steps) == (dialog.table.checksum, dialog.table.steps)


def test_an_ambiguous_file_is_settled_in_the_preview(opened, pick, tmp_path, qtbot):
    (tmp_path / "t.csv").write_text("Title\narm;m\nA;1.234\nB;-99\nA;987\n")
    dialog = opened(ImportDialog, tmp_path / "t.csv")
    assert "could be 1.234 or 1234" in dialog.notice.text()
    assert dialog.menus["decimal"].property("invalid")
    assert not dialog.accept_button.isEnabled()
    pick(dialog.menus["decimal"], ",")
    assert (dialog.row_boxes["header_row"].text(), dialog.menus["separator"].currentText()) == (
        "Automatic: 2",
        "Automatic: Semicolon",
    )
    qtbot.keyClicks(dialog.codes, "-99")
    assert not dialog.accept_button.isEnabled()
    qtbot.waitUntil(dialog.accept_button.isEnabled, timeout=60_000)
    np.testing.assert_array_equal(dialog.table.frame["m"], [1234, np.nan, 987])
    assert_repeatable(dialog)


def test_a_sheet_is_chosen(opened, pick, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        advs().to_excel(book, sheet_name="Visits", index=False)
        adsl().to_excel(book, sheet_name="People", index=False)
    dialog = opened(ImportDialog, tmp_path / "t.xlsx")
    assert "also has data in “People”" in dialog.notice.text()
    pick(dialog.menus["sheet"], "People")
    assert (len(dialog.table.frame), dialog.changes["sheet"], dialog.notice.text()) == (8, "People", "")


def test_the_study_is_built_from_menus(opened, pick, tmp_path, qtbot, settle, monkeypatch):
    dialog = opened(BuildDialog, save_study(tmp_path).with_name("advs.csv"))
    assert (dialog.path.name, dialog.notice.text()) == ("adsl.csv", "Choose the parameter of the mediator.")
    mediator, outcome = dialog.pages
    pick(outcome.file.menu, tmp_path / "advs.csv")
    for page, visit, change in ((mediator, "Week 8", "change"), (outcome, "Week 24", "percent_change")):
        assert not dialog.accept_button.isEnabled()
        for menu, value in ((page.parameter, "WEIGHT"), (page.visit, visit), (page.change, change)):
            pick(menu, value)
    pick(outcome.direction, "at_most")
    qtbot.keyClicks(outcome.threshold, "-5")
    settle()
    roles = Spec(**dialog.changes)
    assert (roles.treatment, roles.control, roles.event) == ("TRT01P", "Placebo", "1")
    np.testing.assert_array_equal(dialog.table.frame[[*roles.mediator, roles.outcome]], EXPECTED)
    assert "1 person. Does not meet: ITTFL" in dialog.results.exclusions.text()
    bars = [layer for panel in dialog.results.histogram.figure.panels for layer in panel.layers]
    assert sum((each.top - each.bottom).sum() for each in bars) == 5
    assert not dialog.grab().isNull()
    assert_repeatable(dialog)

    for name in ("out.csv", "recipe.json"):
        monkeypatch.setattr(dialogs, "choose_to_save", lambda *_, name=name: tmp_path / name)
        qtbot.mouseClick(dialog.export_button, Qt.MouseButton.LeftButton)
        settle()
    assert load_table(tmp_path / "out.csv", Spec()).checksum == dialog.table.checksum
    assert Spec(build=json.loads((tmp_path / "recipe.json").read_text())).build == roles.build


def test_several_visits_become_ordered_mediators_and_auxiliary_columns(opened, pick, tmp_path, settle):
    recipe = RECIPE | {"measures": [MEDIATOR | {"name": "kg"}, OUTCOME]}
    dialog = opened(BuildDialog, save_study(tmp_path, records=many_visits()), build=recipe, mediator="kg", outcome="y")
    mediator, outcome = dialog.pages
    assert "each" not in outcome.combine.values
    pick(mediator.combine, "each")
    pick(mediator.visits, "Week 4")
    dialog.add_button.menu().actions()[2].trigger()
    settle()
    assert dialog.notice.text() == "Choose the visits of the auxiliary columns."
    for visit in ("Week 16", "Week 12"):
        pick(dialog.pages[2].visits, visit)
    saved = Spec(**dialog.changes)
    assert (saved.mediator, saved.paths) == (("kg_Week4", "kg_Week8"), "ordered")
    assert saved.auxiliary == ("WEIGHT_chg_Week12", "WEIGHT_chg_Week16")
    assert "in this order: kg_Week4 and kg_Week8" in dialog.results.lists.text()
    assert_repeatable(dialog)
    again = opened(BuildDialog, dialog.path, **dict(saved))
    assert (len(again.pages), saved.replace(**again.changes)) == (3, saved)
    again.tabs.tabBar().tabButton(1, QTabBar.ButtonPosition.RightSide).click()
    settle()
    assert again.changes["auxiliary"] == ()


def test_roles_chosen_outside_the_builder_stand(opened, pick, tmp_path):
    subjects = adsl().assign(mode=[1, 2, 3, 1] * 2, later=range(8))
    path, recipe = save_study(tmp_path, subjects, many_visits()), RECIPE | {"measures": [SERIES, OUTCOME]}
    roles = {"mediator": ("mode", "kg_Week12", "kg_Week8"), "paths": "separate", "categorical": ("mode",)}
    roles |= {"auxiliary": ("later", "kg_Week4"), "moderator": "AGE", "outcome": "y", "covariates": ()}
    dialog = opened(BuildDialog, path, build=recipe, **roles)
    assert {role: dialog.changes[role] for role in roles} == roles

    roles = {"mediator": ("mode", "kg_Week4", "kg_Week8", "kg_Week12"), "paths": "ordered", "outcome": "y"}
    dialog = opened(BuildDialog, path, build=recipe, **roles)
    pick(dialog.pages[0].visits, "Baseline")
    assert dialog.changes["mediator"] == ("mode", "kg_Baseline", *roles["mediator"][1:])


def test_a_time_to_an_event_is_built_from_adtte(opened, pick, tmp_path, qtbot, settle):
    adtte().to_csv(save_study(tmp_path).with_name("adtte.csv"), index=False)
    dialog = opened(BuildDialog, tmp_path / "adtte.csv")
    mediator, outcome = dialog.pages
    pick(outcome.parameter, "OS")
    for menu, value in ((mediator.file.menu, tmp_path / "advs.csv"), (mediator.parameter, "WEIGHT")):
        pick(menu, value)
    pick(mediator.visit, "Week 8")
    roles = Spec(**dialog.changes)
    assert (roles.time, roles.outcome, roles.event, roles.mediator_time) == ("OS", "OS_status", "Event", 56)
    assert outcome.mediator_time.box.placeholderText() == "Proposed: day 56"
    qtbot.keyClicks(outcome.mediator_time.box, "60")
    settle()
    pick(outcome.follow_up.reason, "EVNTDESC")
    assert dialog.notice.text() == "Choose the competing events of the outcome."
    pick(outcome.follow_up.competing, "Transplant")
    assert (dialog.changes["mediator_time"], dialog.changes["competing"]) == (60, ("Competing event",))
    assert_repeatable(dialog)
    saved = Spec(**dialog.changes).replace(horizon=100)
    assert saved.replace(**opened(BuildDialog, dialog.path, **dict(saved)).changes) == saved

    pick(mediator.visit, "Week 24")
    assert dialog.changes["mediator_time"] == 168
    fields = outcome.follow_up
    for menu, value in ((fields.kind, "dates"), (fields.start, "STARTDT"), (fields.end, "ADT"), (fields.first_day, 0)):
        pick(menu, value)
    assert (dialog.table.frame["OS"] + 1).tolist() == DAYS[:7]
    assert_repeatable(dialog)


def test_a_late_visit_shows_its_cost_and_the_usual_day_takes_one_click(opened, tmp_path, user, settle):
    records = advs().assign(ADY=lambda each: 7 * each.AVISITN + 1 + 73 * (each.USUBJID == "004"))
    adtte().to_csv(save_study(tmp_path, records=records).with_name("adtte.csv"), index=False)
    dialog = opened(BuildDialog, tmp_path / "adsl.csv", build=RECIPE | {"measures": [MEDIATOR, SURVIVAL]})
    assert "Of the 4 events, 3 had happened by the mediator's time (day 130)" in dialog.notice.text()
    for day in (57, 130):
        assert "1 person had it measured after day 57, 1 of them on or after" in dialog.notice.text()
        user.click(dialog.notice.buttons[0])
        settle()
        assert dialog.changes["mediator_time"] == day


def test_each_kind_of_repeated_record_is_offered_as_a_button(opened, tmp_path, user, settle):
    records = pd.concat([advs().assign(ATPT="LYING"), advs().assign(ATPT="STANDING", AVAL=0)])
    (tmp_path / "LICENCE.txt").write_text("Free to use.")
    dialog = opened(BuildDialog, save_study(tmp_path, records=records), build=RECIPE)
    assert [path.name for path in dialog.people.file.menu.values] == ["adsl.csv", "advs.csv"]
    for _ in dialog.pages:
        assert [each.text() for each in dialog.notice.buttons] == ["Keep “LYING”", "Keep “STANDING”"]
        user.click(dialog.notice.buttons[0])
        settle()
    np.testing.assert_allclose(dialog.table.frame[["m", "y"]], EXPECTED)
    assert not dialog.notice.buttons


def test_a_list_that_opened_by_itself_outlasts_the_click_meant_to_open_it(opened, tmp_path, qtbot, settle):
    dialog = opened(BuildDialog, save_study(tmp_path), build=RECIPE)
    (menu := dialog.pages[0].parameter).open_unasked()
    popup = menu.view().window()
    for stays_open in (True, False):
        place = popup.mapFromGlobal(menu.mapToGlobal(menu.rect().center()))
        qtbot.mouseClick(popup, Qt.MouseButton.LeftButton, pos=place)
        settle()
        assert popup.isVisible() == stays_open


def test_an_outcome_that_replaces_a_time_to_an_event_clears_its_roles(opened, pick, tmp_path):
    dialog = opened(BuildDialog, save_study(tmp_path), build=RECIPE, outcome="y", time="AGE", mediator_time=3)
    pick(dialog.pages[1].direction, None)
    assert (dialog.changes["time"], dialog.changes["mediator_time"]) == (None, None)


def test_a_duplicate_is_shown_and_mended_by_a_condition(opened, pick, tmp_path, settle):
    dialog = opened(BuildDialog, save_study(tmp_path), build=RECIPE)
    page = dialog.pages[0]
    page.flagged.click()
    settle()
    assert "They differ in “ANL01FL”" in dialog.notice.text()
    assert dialog.table is None
    page.conditions.add_button.click()
    pick(page.conditions.rows[0].column, "ANL01FL")
    pick(page.conditions.rows[0].values, "Y")
    np.testing.assert_array_equal(dialog.table.frame[["m", "y"]], EXPECTED)
    assert_repeatable(dialog)


def test_a_saved_recipe_comes_back_unchanged(opened, tmp_path):
    where = [{"column": "AVAL", "test": "above", "values": 1}, {"column": "DTYPE", "test": "is_blank"}]
    mean = {"visits": ["Week 8", "Week 24"], "combine": "mean", "fewest_visits": 1, "baseline_visit": "Baseline"}
    baseline = MEDIATOR | {"name": "kg", "role": "covariate", "value": "BASE", "change": None}
    population = [*RECIPE["population"], {"column": "AGE", "test": "is_not", "values": [50, 51]}]
    recipe = {
        "id": "USUBJID",
        "population": population,
        "measures": [MEDIATOR | mean | {"where": where}, OUTCOME, baseline],
    }
    roles = {"treatment": "TRT01P", "control": "Drug", "mediator": "m", "outcome": "y", "covariates": ["AGE", "kg"]}
    settings = {"build": recipe, "event": 0, **roles}
    dialog = opened(BuildDialog, save_study(tmp_path), **settings)
    assert Spec(**settings).replace(**dialog.changes) == Spec(**settings)
    assert "not measured before" in dialog.notice.text()


def test_one_long_file_that_is_not_adam(opened, pick, tmp_path):
    long = pd.DataFrame(
        {"patient": [1, 1, 2, 2], "group": [*"AABB"], "week": [4, 12] * 2, "kg": [1, 2, 3, 4], "ok": [0, 0, 1, 1]}
    )
    long.to_csv(tmp_path / "long.csv", index=False)
    dialog = opened(BuildDialog, tmp_path / "long.csv")
    assert dialog.notice.property("tone") == "info"
    for page, visit, value in zip(dialog.pages, ("4", "12"), ("kg", "ok"), strict=True):
        pick(page.visit, visit)
        pick(page.value_column, value)
    assert dialog.table.frame[["kg_4", "ok_12"]].to_numpy().tolist() == [[1, 0], [3, 1]]
    assert_repeatable(dialog)


def test_other_reading_options_keep_the_choices(opened, tmp_path, settle):
    dialog = opened(
        BuildDialog,
        save_study(tmp_path),
        build=RECIPE | {"population": [{"column": "AGE", "test": "below", "values": 55}]},
    )
    dialog.people.file.chosen.emit(dialog.path, Reading(missing_codes=[91]))
    settle()
    np.testing.assert_array_equal(dialog.table.frame["m"], [-2, np.nan, -0.2, -0.2, np.nan])
    assert_repeatable(dialog)


def test_a_wide_table_keeps_its_roles_and_gains_a_covariate(opened, pick, tmp_path, settle):
    adsl().assign(m=range(8), y=[0, 1] * 4).to_csv(save_study(tmp_path).with_name("wide.csv"), index=False)
    dialog = opened(BuildDialog, tmp_path / "wide.csv", mediator="m", outcome="y")
    dialog.add_button.menu().actions()[0].trigger()
    page = dialog.pages[2]
    for menu, value in (
        (page.file.menu, tmp_path / "advs.csv"),
        (page.parameter, "WEIGHT"),
        (page.visit, "Week 8"),
        (page.value_column, "BASE"),
    ):
        pick(menu, value)
    assert [dialog.changes[role] for role in ("mediator", "outcome", "covariates")] == [
        ("m",),
        "y",
        ("WEIGHT_BASE_Week8",),
    ]
    assert_repeatable(dialog)
    dialog.tabs.tabBar().tabButton(1, QTabBar.ButtonPosition.RightSide).click()
    settle()
    assert dialog.changes["covariates"] == ()


def test_closing_while_reading(qtbot, settle, tmp_path):
    dialog = BuildDialog(save_study(tmp_path), Spec(build=RECIPE))
    qtbot.addWidget(dialog)
    dialog.reject()
    settle()
    assert dialog.table is None


def test_the_counts_by_arm_show_their_headings(opened, tmp_path):
    adsl().to_csv(path := tmp_path / "adsl.csv", index=False)
    counts = opened(BuildDialog, path).results.counts
    arm = counts.model().headerData(0, Qt.Orientation.Vertical)
    assert counts.verticalHeader().width() > counts.fontMetrics().horizontalAdvance(arm)
    assert counts.horizontalHeader().height() > counts.fontMetrics().height()


@pytest.mark.parametrize("codes", ["", "-99"])
def test_the_example_is_still_labelled_and_simulated_after_import_options(example, user, qtbot, settle, codes):
    before = example.workspace.table
    example.files.import_options()
    dialog = example.findChild(ImportDialog)
    qtbot.keyClicks(dialog.codes, codes)
    qtbot.waitUntil(dialog.accept_button.isEnabled)
    user.click(dialog.accept_button)
    for then in (example.files.reload, lambda: None):
        settle()
        table = example.workspace.table
        assert table is not before
        assert (table.name, table.labels) == (before.name, before.labels)
        assert example.panel("Data").notes.text().count("These data are simulated") == 1
        then()


def test_settings_in_a_column_s_units_go_when_it_is_built_another_way(opened, pick, tmp_path):
    settings = {"build": RECIPE, "mediator": "m", "outcome": "y", "epsilon": 2, "missing_shift": (1, 1)}
    dialog = opened(BuildDialog, save_study(tmp_path), **settings)
    pick(dialog.pages[0].change, "percent_change")
    spec = Spec(**settings).replace(**dialog.changes)
    assert (spec.epsilon, spec.missing_shift) == (None, (1, 1))


def test_nothing_is_said_to_be_assumed_of_a_file_that_was_not_read(opened, pick, tmp_path):
    (tmp_path / "t.csv").write_text("Title\narm;m\nA;1\nB;2\nA;3\n")
    dialog = opened(ImportDialog, tmp_path / "t.csv")
    assert dialog.row_boxes["header_row"].text() == "Automatic: 2"
    (tmp_path / "t.csv").unlink()
    pick(dialog.menus["decimal"], ",")
    assert dialog.row_boxes["header_row"].text() == "Automatic"


@pytest.mark.slow
def test_large_files_give_the_same_tables_through_a_child(opened, tmp_path, monkeypatch):
    read, tables = large_files.read_in_child, []
    monkeypatch.setattr(large_files, "LARGE_BYTES", 0)
    monkeypatch.setattr(large_files, "read_in_child", lambda *job: tables.append(read(*job)) or tables[-1])
    assert_repeatable(opened(BuildDialog, save_study(tmp_path), build=RECIPE))
    assert_repeatable(opened(ImportDialog, tmp_path / "adsl.csv"))
    assert {table.name for table in tables} == {"adsl.csv", "advs.csv"}
    adsl().to_excel(tmp_path / "adsl.xlsx", sheet_name="People", index=False)
    assert opened(ImportDialog, tmp_path / "adsl.xlsx").menus["sheet"].values == [None, "People"]
    assert ["People"] in tables


def test_guessed_text_is_shown_until_its_encoding_is_chosen(opened, pick, tmp_path):
    (tmp_path / "t.csv").write_bytes(("arm,m\n" + "Placebo,1\n" * 30 + "ยา,2\n").encode("cp874"))
    dialog = opened(ImportDialog, tmp_path / "t.csv")
    assert f"“{dialog.table.frame['arm'].iloc[-1]}” in “arm”" in dialog.notice.text()
    pick(dialog.menus["encoding"], "cp874")
    assert (dialog.table.frame["arm"].iloc[-1], dialog.notice.text()) == ("ยา", "")
    assert_repeatable(dialog)


def test_a_second_row_of_names_is_settled_in_the_preview(opened, tmp_path, qtbot):
    (tmp_path / "t.csv").write_text("id,arm,m,y\n,,8,24\n" + "".join(f"{n},{n % 2},1.5,2\n" for n in range(9)))
    dialog = opened(ImportDialog, tmp_path / "t.csv")
    assert dialog.row_boxes["header_rows"].property("invalid")
    dialog.row_boxes["header_rows"].setValue(2)
    qtbot.waitUntil(dialog.accept_button.isEnabled, timeout=60_000)
    assert list(dialog.table.frame) == ["id", "arm", "m 8", "y 24"]
    assert_repeatable(dialog)


def test_a_table_of_counts_is_expanded_from_a_menu(opened, pick, tmp_path):
    COUNTS.to_csv(path := tmp_path / "counts.csv", index=False)
    dialog = opened(BuildDialog, path, treatment="arm", mediator="m", outcome="y", weights="n")
    pick(dialog.people.counts, None)
    assert len(dialog.table.frame) == 8
    pick(dialog.people.counts, "n")
    assert (len(dialog.table.frame), dialog.changes["weights"], dialog.changes["outcome"]) == (200, None, "y")
    assert_repeatable(dialog)
