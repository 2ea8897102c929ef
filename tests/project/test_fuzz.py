"""Spoiled files give a result or an InputError. For a long run, set DPMED_FUZZ_ROUNDS and DPMED_FUZZ_SEED."""

import json
import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed import InputError
from dpmed.analysis.plan import make_plan
from dpmed.data.load import load_table
from dpmed.project.spec_file import open_spec, save_spec
from dpmed.report import tables
from tests.project.damage import rewritten, scramble, spoil_bytes, spoil_member
from tests.trials import analyze, scored_trial

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("DPMED_FUZZ_ROUNDS", 60))
SEED = int(os.environ.get("DPMED_FUZZ_SEED", 0))


SETTINGS = {
    "dp": {},
    "regression": {"covariates": ["age"], "subgroup": "sex"},
    "times": {"time": "days", "mediator_time": 0, "mediator": ["m", "other"], "moderator": "age", "cluster": "ward"},
}


@pytest.fixture(scope="module", params=SETTINGS)
def saved(request, tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("projects") / "trial.dpmed", np.random.default_rng(0)
    frame = scored_trial(people := 120 if request.param == "times" else 60)
    if request.param == "times":
        frame = frame.assign(days=rng.exponential(100, people), other=rng.normal(size=people), ward=frame.index % 12)
    frame.to_csv(path.with_suffix(".csv"), index=False)
    analyze(path.with_suffix(".csv"), draws=8, **SETTINGS[request.param]).save(path)
    return path


def survivors(attempt):
    """What each round gave, unless it was refused. Some rounds must be."""
    found = []
    for number in range(ROUNDS):
        with suppress(InputError):
            found.append(attempt(np.random.default_rng([SEED, number])))
    print(f"{len(found)} of {ROUNDS} opened")
    assert len(found) < 0.9 * ROUNDS
    return found


@pytest.mark.parametrize("way", ["bytes", "manifest", "member"])
def test_a_changed_project_is_refused_or_gives_the_same_result(saved, tmp_path, way):
    expected, path = dpmed.load(saved), tmp_path / "odd.dpmed"

    def attempt(rng):
        if way == "bytes":
            path.write_bytes(spoil_bytes(saved.read_bytes(), rng))
        elif way == "manifest":
            rewritten(saved, path, lambda manifest, _: scramble(manifest, rng))
        else:
            rewritten(saved, path, lambda *parts: spoil_member(*parts, rng))
        return dpmed.load(path)

    for result in survivors(attempt):
        pd.testing.assert_frame_equal(result.draws(), expected.draws(), check_exact=True)
        assert (result.spec, result.warnings) == (expected.spec, expected.warnings)


@pytest.mark.parametrize("way", ["manifest", "member"])
def test_nonsense_with_the_right_checksums_is_refused_or_gives_possible_numbers(saved, tmp_path, way):
    def attempt(rng):
        def change(manifest, members):
            return scramble(manifest, rng) if way == "manifest" else spoil_member(manifest, members, rng)

        result = dpmed.load(rewritten(saved, tmp_path / "odd.dpmed", change, reseal=True))
        tables.effects(result, **{"confounding": 0.2} if result.spec.time else {"chi": 1.3})
        result.controlled(diagnostics=False)
        return result

    for result in survivors(attempt):
        assert all(((fit.posterior.means >= 0) & (fit.posterior.means <= 1)).all() for fit in result.fits)


@pytest.mark.parametrize("way", ["bytes", "values"])
def test_a_spoiled_spec_is_refused_or_can_be_planned(saved, tmp_path, way):
    path = tmp_path / "spec.json"
    save_spec(dpmed.load(saved).spec, saved.with_suffix(".csv"), path)
    whole = path.read_bytes()

    def attempt(rng):
        scramble(fields := json.loads(whole), rng)
        path.write_bytes(spoil_bytes(whole, rng) if way == "bytes" else json.dumps(fields).encode())
        spec, data = open_spec(path)
        return make_plan(load_table(data, spec), spec).spec

    for spec in survivors(attempt):
        assert dpmed.Spec.checked(json.loads(spec.model_dump_json())) == spec
