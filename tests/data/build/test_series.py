"""One parameter at several visits gives a column for each, in time order."""

import json

import numpy as np
import pytest

from dpmed import InputError, Spec, cli
from dpmed.data.load import load_table
from tests.data.build.study import MEDIATOR, OUTCOME, RECIPE, SERIES, SURVIVAL, adtte, many_visits, save_study

COLUMNS = ("kg_Week4", "kg_Week8", "kg_Week12")


@pytest.fixture
def build(tmp_path):
    def build(*measures, records=None, **roles):
        path = save_study(tmp_path, records=many_visits() if records is None else records)
        adtte().to_csv(tmp_path / "adtte.csv", index=False)
        return load_table(path, Spec.checked({"build": RECIPE | {"measures": measures}} | roles))

    return build


def test_each_visit_is_built_as_it_would_be_alone_and_in_time_order(build):
    table = build(SERIES, OUTCOME, mediator=COLUMNS, paths="ordered")
    assert (tuple(table.frame.columns[-4:]), table.warnings) == ((*COLUMNS, "y"), ())
    for column, visit in zip(COLUMNS, ("Week 4", "Week 8", "Week 12"), strict=True):
        alone = build(MEDIATOR | {"visits": visit})
        np.testing.assert_array_equal(table.frame[column], alone.frame["m"])
        assert table.labels[column] == alone.labels["m"]


def test_the_recipe_is_saved_as_it_was_written():
    recipe = {"measures": [SERIES, SERIES | {"role": "auxiliary", "visits": ["Week 16"]}, OUTCOME]}
    spec = Spec(build=recipe)
    assert Spec.checked(json.loads(spec.model_dump_json())) == spec
    assert spec.build.model_dump(mode="json", exclude_defaults=True)["measures"][:2] == recipe["measures"][:2]


def test_naming_the_measure_offers_its_columns(build):
    with pytest.raises(InputError, match="“kg” has a column for each visit") as refusal:
        build(SERIES, OUTCOME, mediator=["AGE", "kg"])
    assert [offer.settings for offer in refusal.value.offers] == [
        {"mediator": ("AGE", *COLUMNS), "paths": "ordered"},
        {"mediator": ("AGE", COLUMNS[0]), "auxiliary": COLUMNS[1:]},
    ]
    with pytest.raises(InputError) as refusal:
        build(SERIES, OUTCOME, mediator="AGE", auxiliary="kg")
    assert refusal.value.offers[0].settings == {"auxiliary": COLUMNS}


def test_the_command_line_builds_them_and_offers_their_flags(tmp_path, capsys):
    path, recipe = str(save_study(tmp_path, records=many_visits())), json.dumps({"measures": [SERIES, OUTCOME]})
    assert cli.run(["table", path, "--build", recipe]) == 0
    assert "kg_Week12 missing" in capsys.readouterr().out
    assert cli.run(["analyze", path, "--build", recipe, "--treatment", "TRT01P", "--mediator", "kg", "--outcome", "y"])
    assert f"--mediator {' '.join(COLUMNS)} --paths ordered" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("visits", "roles", "warning"),
    [
        (["Week 8", "Week 24"], {}, "“kg_Week24” (“Week 24”) is not measured before the outcome"),
        (["Week 4", "Week 8"], {"mediator": COLUMNS[1::-1], "paths": "ordered"}, "but measured later"),
        (["Week 4", "Week 8"], {"mediator": "kg_Week8", "auxiliary": "kg_Week4"}, "belongs among the mediators"),
        (["Week 8", "Week 24"], {"auxiliary": "kg_Week24"}, "auxiliary column “kg_Week24” (“Week 24”) is not measured"),
        (["Week 4", "Week 8"], {"moderator": "kg_Week4"}, "“kg_Week4” (“Week 4”) is after baseline"),
        (["Baseline", "Week 8"], {}, "“kg_Baseline” (“Baseline”) is at or before baseline"),
    ],
)
def test_visits_out_of_order_give_a_warning(build, visits, roles, warning):
    (found,) = build(SERIES | {"visits": visits}, OUTCOME, **roles).warnings
    assert warning in found


def test_parallel_mediators_may_come_in_any_order(build):
    assert build(SERIES, OUTCOME, mediator=COLUMNS[::-1]).warnings == ()


def test_visits_of_no_known_order_stay_as_they_are_listed(build):
    records = many_visits().drop(columns="AVISITN").replace({"Week 4": "Soon", "Week 8": "Later"})
    columns = ("kg_Soon", "kg_Later")
    table = build(SERIES | {"visits": ["Soon", "Later"]}, records=records, mediator=columns, paths="ordered")
    assert tuple(table.frame.columns[-2:]) == columns
    assert "do not show the order of the visits of “kg”" in table.warnings[0]


def test_the_time_of_the_last_mediator_is_proposed_and_none_for_auxiliary_visits(build):
    table = build(SERIES, SURVIVAL, mediator=COLUMNS[:2], auxiliary=COLUMNS[2])
    assert (table.timing("os", COLUMNS[:2]).latest, tuple(table.timings["os"])) == (56, COLUMNS[:2])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"role": "outcome"}, "an outcome is one"),
        ({"visits": []}, "each visit, so it needs its visits"),
        ({"visits": ["Week 8", "Week 8"]}, "already a column called “kg_Week8”"),
        ({"visits": range(201)}, "at most 200"),
    ],
)
def test_refusals(build, changes, cause):
    with pytest.raises(InputError, match=cause):
        build(SERIES | changes)
