"""Clusters, sampling weights and imputed data, from their roles to the last step."""

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed.data.table import Table
from dpmed_gui.shell.compare import comparison_table

QUICKLY = {"seed": 1, "draws": 50, "chains": 2}


@pytest.fixture
def frame():
    rng, clinic = np.random.default_rng(0), np.arange(240) // 12
    arm, shared = clinic % 2, rng.normal(size=(2, 20))[:, clinic]
    m = arm + shared[0] + rng.normal(size=240)
    y = m + 2 * shared[1] + rng.normal(size=240) > 0
    return pd.DataFrame({"arm": arm, "m": m, "y": y * 1, "clinic": clinic, "w": rng.uniform(1, 4, 240)}).round(2)


@pytest.fixture
def opened(window, settle, tmp_path):
    def open_frame(frame, **settings):
        frame.to_csv(path := tmp_path / "trial.csv", index=False)
        window.files.open(path)
        settle()
        window.workspace.edit(**QUICKLY | settings)
        settle()
        return window.panel("Data")

    return open_frame


def _offer(panel, window, role):
    offers = window.workspace.problem.offers
    return next(each for each, offer in zip(panel.stop.buttons, offers, strict=True) if offer.settings.get(role))


def _labels(card):
    return [row.cells[0].text.strip() for row in card.value.rows]


def test_a_stop_gives_the_cluster_its_role_and_undo_takes_it_back(opened, frame, window, user, settle, qtbot):
    panel, side_bar = opened(frame), window.side_bar
    field, design = panel.roles.fields["cluster"], side_bar.roles["Design"]
    assert (field.isVisible(), design.isVisible()) == (False, False)
    user.click(_offer(panel, window, "cluster"))
    settle()
    assert (window.workspace.problem, field.isVisible(), field.editor.value()) == (None, True, "clinic")
    qtbot.waitUntil(lambda: not field.editor.visibleRegion().isEmpty())
    assert (side_bar.titles["Design"].text(), design.whole, design.isVisible()) == ("Clusters", "clinic", True)
    window.workspace.undo()
    settle()
    assert (field.editor.value(), design.isVisible(), panel.stop.isVisible()) == (None, False, True)


def test_a_column_leaves_the_covariates_for_its_role_and_its_problem_is_on_its_field(
    opened, frame, window, user, hand, settle
):
    panel = opened(frame.assign(w=frame["w"].mask(frame.index == 4, -1)), cluster="clinic", covariates=["w"])
    fields = panel.roles.fields
    hand.choose(panel.roles.design, "Sampling weights")
    user.choose(fields["weights"].editor, "w")
    settle()
    assert window.workspace.spec.covariates == ()
    assert "negative" in panel.status.text()
    assert fields["weights"].editor.property("invalid")
    hand.choose(fields["weights"].editor, "None")
    window.workspace.set_data(Table(frame[frame["clinic"] < 4]))
    settle()
    assert "2 clusters" in panel.status.text()


def test_the_model_step_counts_clusters_and_says_why_there_is_one_model(opened, frame, window, user, settle):
    opened(frame, cluster="clinic", weights="w")
    panel = user.go(window, "Model")
    settle()
    assert {"Clusters", "Effective sample size, given the weights"} <= set(_labels(panel.flow))
    assert "regression model is used, because" in panel.why.text()
    assert not panel.both.isVisible()
    user.choose(panel.model.editor, "Dirichlet process")
    settle()
    assert "there are clusters" in panel.model.problem.text()


def test_randomised_clusters_split_the_indirect_effect_in_a_reopened_project(
    opened, frame, window, user, settle, answers, tmp_path
):
    opened(frame, cluster="clinic", weights="w")
    window.run()
    settle()
    answers.queue.append(tmp_path / "p.dpmed")
    window.menus.actions["Save"].trigger()
    settle()
    window.files.open(tmp_path / "p.dpmed")
    settle()
    panel, result = user.go(window, "Effects"), window.workspace.result
    settle()
    assert _labels(panel.table)[3:5] == ["of which own mediator", "of which spillover"]
    script = dpmed.analyze(tmp_path / "trial.csv", **dict(result.spec)).effects()
    assert panel.table.value.rows[4].cells[1].value == 100 * script.loc["nie_spillover", "estimate"]
    assert "nothing hidden about a cluster" in panel.parts.label.text()
    assert all(each.isVisible() and each.value for each in (panel.design, panel.clusters, panel.cluster_means))
    assert "clustering by “clinic”. Weighted by “w”" in comparison_table({"A": result}).footnotes[0]
    user.choose(panel.decomposition, "Total direct + pure indirect")
    settle()
    assert (len(panel.table.value.rows), panel.parts.isVisible()) == (3, False)
    caveat = user.go(window, "Sensitivity").caveat
    assert caveat.isVisible()
    assert "do not test the spillover" in caveat.text()


def test_stacked_imputations_are_pooled_by_a_click_and_each_step_says_so(opened, frame, window, user, settle):
    rng, kept = np.random.default_rng(1), frame.index % 5 > 0
    sets = [frame.assign(m=frame["m"].where(kept, rng.normal(size=240)), _Imputation_=at) for at in (1, 2, 3)]
    user.click(_offer(opened(pd.concat(sets).drop(columns=["clinic", "w"])), window, "imputation"))
    settle()
    window.run()
    settle()
    assert sum(window.workspace.fit.trial.arm_sizes) == 240
    said = {
        "Run": lambda panel: panel.traces.value.note,
        "Effects": lambda panel: panel.design.label.text(),
        "Checks": lambda panel: panel.of_sets.text(),
    }
    for step, text_of in said.items():
        panel = user.go(window, step)
        settle()
        assert "imputed set" in text_of(panel)
    assert "3 imputed sets" in comparison_table({"A": window.workspace.result}).footnotes[0]


def test_an_ordinary_trial_shows_nothing_of_them(fitted, user, settle):
    panel = user.go(fitted, "Effects")
    settle()
    assert not any(each.isVisible() for each in (panel.design, panel.parts, panel.clusters, panel.cluster_means))
