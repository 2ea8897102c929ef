import pytest

from benchmarks.interrupted_saves import interrupt_saves


@pytest.mark.slow
def test_a_kill_during_a_save_loses_nothing_and_drafts_do_not_pile_up(tmp_path):
    seen = interrupt_saves(tmp_path, kills=4, draws=200)
    assert seen["old"] + seen["new"] == 4
    assert seen["most drafts at once"] <= 1
    assert seen["wider permissions"] == seen["drafts with data after one more save"] == 0


def test_the_same_kills_lose_a_file_that_is_written_in_place(tmp_path):
    assert interrupt_saves(tmp_path, kills=4, draws=200, plain=True)["lost"]
