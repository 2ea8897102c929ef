"""The user's own words are edited beside the result, need no new run, and can be undone."""

from PySide6.QtWidgets import QLineEdit


def _box(page, name):
    return next(each for each in page.findChildren(QLineEdit) if each.accessibleName() == name and each.isVisible())


def test_words_are_edited_in_place_with_no_refit(fitted, user, settle):
    workspace, effects = fitted.workspace, fitted.panel("Effects")
    draws, spec = workspace.fit.sampled, workspace.spec
    mediator, control = spec.mediator[0], workspace.fit.trial.treatment.levels[0]
    user.click(effects.words_button)
    user.write(_box(effects, f"Label of {mediator}"), "<b>Diary</b> days")
    user.write(_box(effects, f"Unit of {mediator}"), "days")
    user.write(_box(effects, f"Label of arm {control}"), "Usual care")
    user.choose(effects.words.better.editor, "Having the event")
    settle()
    shown = workspace.result.spec
    assert (shown.labels, shown.units) == ({mediator: "<b>Diary</b> days"}, {mediator: "days"})
    assert (shown.arm_labels, shown.better) == ({control: "Usual care"}, "higher")
    assert workspace.fit.sampled is draws
    assert not workspace.result.out_of_date

    report = user.go(fitted, "Report")
    assert _box(report, f"Unit of {mediator}").text() == "days"
    user.write(report.title_card.fields["authors"].editor, "Doe, J.; Roe, R. ;")
    assert workspace.spec.authors == ("Doe, J.", "Roe, R.")
    for _ in range(5):
        workspace.undo()
    assert workspace.spec == spec
    assert _box(report, f"Unit of {mediator}").text() == ""


def test_the_window_speaks_in_those_words(fitted, user, settle):
    workspace = fitted.workspace
    control, active = workspace.fit.trial.arm_names
    workspace.edit(labels={workspace.spec.mediator[0]: "Diary days"}, arm_labels={control: "Usual care"})
    settle()
    assert [fitted.side_bar.roles[role].whole for role in ("Control", "Mediator")] == ["Usual care", "Diary days"]
    effects = fitted.panel("Effects")
    assert "Usual care" in effects.answer.label.text()
    user.click(effects.words_button)
    user.write(box := _box(effects, f"Label of arm {active}"), "Usual care")
    assert (box.text(), workspace.spec.arm_labels) == ("", {control: "Usual care"})
    assert "cannot both be called" in fitted.statusBar().currentMessage()


def test_a_direction_never_outlives_its_outcome(fitted):
    workspace = fitted.workspace
    workspace.edit(better="higher")
    assert workspace.fit.trial.benefit == 1
    workspace.edit(event="No")
    assert workspace.spec.better is None
    workspace.edit(better="lower")
    assert workspace.fit.trial.benefit == 0  # the result on show is still that of the other event
