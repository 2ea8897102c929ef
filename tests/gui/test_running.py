"""Stop, Continue, and whatever else may happen in mid-run."""

import numpy as np
import pytest

import dpmed
from dpmed.example import EXAMPLE_SPEC, example_path
from dpmed_gui.shell.steps import statuses

ENDLESS = 200_000


@pytest.fixture
def in_mid_run(example, qtbot):
    workspace = example.workspace
    workspace.edit(draws=ENDLESS, chains=2, warmup=10)
    example.run()
    qtbot.waitUntil(lambda: bool(workspace.runner.snapshot and workspace.runner.snapshot.draws > 20), timeout=180_000)
    return example


def _draws_of(**settings):
    return dpmed.analyze(example_path(), **dict(EXAMPLE_SPEC) | {"seed": 1} | settings).draws().to_numpy()


def test_stop_keeps_the_draws_and_marks_them_incomplete(in_mid_run, user, settle):
    panel = in_mid_run.panel("Run")
    titles = [each.title for each in panel.traces.canvas.figure.panels]
    assert {"Indirect effect (NIE)", "Total effect", "Occupied atoms", "K (active, event)"} <= set(titles)
    user.click(panel.stop_button)
    settle()
    result = in_mid_run.workspace.result
    assert not result.complete
    assert 20 < result.fit().posterior.draws_per_chain < ENDLESS
    assert "Stopped early" in panel.status.text()
    assert not panel.progress.isVisible()
    assert panel.continue_button.isEnabled()
    assert "Unfit to report" in user.go(in_mid_run, "Effects").warnings.text()
    assert statuses(in_mid_run.workspace)["Effects"] == "needs attention"


@pytest.mark.slow
@pytest.mark.parametrize("reopened", [False, True])
def test_continuing_equals_one_longer_run(example, user, settle, tmp_path, reopened):
    example.workspace.edit(draws=50)
    example.run()
    settle()
    if reopened:
        example.saving.save_to(tmp_path / "short.dpmed")
        settle()
        example.files.open(tmp_path / "short.dpmed")
        settle()
    user.click(user.go(example, "Run").continue_button)
    settle()
    result = example.workspace.result
    assert (example.workspace.spec.draws, result.out_of_date) == (100, False)
    np.testing.assert_array_equal(result.draws().to_numpy(), _draws_of(draws=100))


def test_running_again_in_mid_run_gives_only_the_new_result(in_mid_run, settle):
    in_mid_run.workspace.edit(draws=60)
    in_mid_run.run()
    settle()
    np.testing.assert_array_equal(in_mid_run.workspace.result.draws(), _draws_of(draws=60, chains=2, warmup=10))


def test_an_edit_in_mid_run_puts_its_result_out_of_date(in_mid_run, settle):
    in_mid_run.workspace.edit(k_range=(1, 5))
    in_mid_run.workspace.runner.stop()
    settle()
    assert in_mid_run.workspace.result.out_of_date
    assert not in_mid_run.workspace.runner.can_continue


def test_closing_in_mid_run_asks_and_then_ends_the_work(in_mid_run, answers, settle):
    answers.queue += ["Cancel", "Don't save"]
    in_mid_run.close()
    assert in_mid_run.isVisible()
    assert in_mid_run.workspace.runner.running
    in_mid_run.close()
    settle()
    assert not in_mid_run.isVisible()
    assert in_mid_run.workspace.result is None


def test_opening_other_data_in_mid_run_drops_the_run(in_mid_run, answers, settle):
    answers.queue.append("Don't save")
    in_mid_run.files.open_example()
    settle()
    assert (in_mid_run.workspace.runner.running, in_mid_run.workspace.result) == (False, None)


def test_each_comparison_has_its_picture_and_its_traces(example, user, settle):
    example.workspace.edit(mediator=("days_monitored", "age"), paths="separate", bounds=None, draws=50)
    settle()
    picture = user.go(example, "Model").picture
    settle()
    assert [each.x.label for each in picture.value.panels][::2] == ["Days of self-monitoring", "Age (years)"]
    example.run()
    settle()
    panel = user.go(example, "Run")
    assert "Not converged in 2 of 2 comparisons" in panel.status.text()
    user.choose(panel.fit_chooser, "Through Age (years)")
    settle()
    assert panel.traces.value.title.endswith("Through Age (years)")


@pytest.mark.slow
def test_a_run_begun_by_mistake_and_stopped_costs_no_result(example, settle):
    workspace = example.workspace
    workspace.edit(seed=None, draws=3000)
    example.run()
    settle()
    finished = workspace.current.fitted

    def stop_once_drawing():
        if (snapshot := workspace.runner.snapshot) and snapshot.draws > 10 and not workspace.runner.stopping:
            workspace.runner.stop()

    workspace.runner.changed.connect(stop_once_drawing)
    example.run()
    settle()
    assert workspace.current.fitted is finished
