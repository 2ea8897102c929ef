"""What an editor shows is read from the source, so it is written there, and held here to what the code takes."""

import ast
import doctest
import inspect
import re
import shutil
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

import dpmed
from dpmed import InputError, Spec, api
from dpmed.example import example_path
from dpmed.report.choices import STYLES
from dpmed.report.export import export_result
from dpmed.spec import NO_REFIT, Sensitivity
from dpmed.spec.keywords import GridKeywords, NoRefitKeywords, SensitivityKeywords
from tests.trials import analyze, scored_trial, trial_t

PARAMETERS = inspect.signature(dpmed.analyze).parameters
QUICKLY = {"draws": 20, "warmup": 20, "threads": 1}


def choices(annotation):
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    return {each for part in get_args(annotation) for each in choices(part)}


def documented(function):
    section = re.search(r"^Parameters\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(function), re.MULTILINE | re.DOTALL)[1]
    return [name.strip("*") for line in re.findall(r"^\S.*", section, re.MULTILINE) for name in line.split(", ")]


def test_the_source_of_analyze_names_every_setting_with_its_default_and_choices():
    source = ast.parse(Path(api.__file__).read_bytes())
    (written,) = (node.args for node in source.body if getattr(node, "name", "") == "analyze")
    assert written.kwarg is None
    assert {each.arg for each in written.kwonlyargs} == {*Spec.model_fields, "threads"}
    assert Spec.checked({name: PARAMETERS[name].default for name in Spec.model_fields}) == Spec()
    for name, field in Spec.model_fields.items():
        assert choices(PARAMETERS[name].annotation) == choices(field.annotation), name


@pytest.mark.parametrize("function", [dpmed.analyze, dpmed.load, dpmed.Result.export])
def test_every_parameter_is_described_once(function):
    assert sorted(documented(function)) == sorted(inspect.signature(function).parameters.keys() - {"self"})


def test_the_example_in_the_docstring_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(example_path(), "example.csv")
    (example,) = doctest.DocTestFinder().find(dpmed.analyze, globs={"dpmed": dpmed})
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 2)


def test_the_keywords_of_methods_are_the_settings_that_need_no_refit():
    assert SensitivityKeywords.__optional_keys__ == GridKeywords.__optional_keys__ == set(Sensitivity.model_fields)
    assert get_type_hints(NoRefitKeywords) == {name: PARAMETERS[name].annotation for name in NO_REFIT}


def test_export_has_the_options_of_the_exporter():
    def options(function):
        return {
            name: each.default
            for name, each in inspect.signature(function).parameters.items()
            if each.default is not each.empty
        }

    assert options(dpmed.Result.export) == options(export_result)
    assert choices(get_type_hints(dpmed.Result.export)["style"]) == set(STYLES)


def test_a_misspelt_setting_is_named_with_the_nearest():
    with pytest.raises(InputError, match=r"no setting called covariate\. Did you mean covariates\?") as refusal:
        analyze(trial_t(), covariate="age")
    assert refusal.value.field == "covariate"
    result = analyze(trial_t(), **QUICKLY)
    with pytest.raises(InputError, match="Did you mean labels"):
        result.with_settings(label={"m": "Mediator"})
    with pytest.raises(InputError, match="Changing covariates needs a refit"):
        result.with_settings(covariates="age")


def test_a_spec_of_either_format_can_be_passed_as_keywords():
    first = analyze(scored_trial(), mediator=["m", "other"], version=1, **QUICKLY)
    assert first.spec.paths == "separate"
    assert dpmed.analyze(scored_trial(), **dict(first.spec)).draws().equals(first.draws())


def test_only_what_is_given_overrides_a_plan_even_if_it_is_the_default():
    terms = {"effect_on_mediator": 0.5, "effect_on_outcome": 0.3, "sizes": [60], "replicates": 20}
    plan = dpmed.plan_trial(**terms, level=0.9, seed=1, threads=1)
    settings = {"outcome": "amount", "plan": plan, **QUICKLY}
    assert analyze(scored_trial(), **settings).spec.level == 0.9
    assert analyze(scored_trial(), **settings, level=0.95).spec.level == 0.95
