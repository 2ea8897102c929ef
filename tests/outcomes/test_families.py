"""What every family must do, whatever its name."""

import pytest

import dpmed
from dpmed.example.any_family import family_example
from dpmed.outcomes import FAMILIES


@pytest.mark.parametrize("name", FAMILIES)
def test_its_example_is_analysed_saved_and_opened(name, tmp_path):
    table, spec = family_example(name)
    result = dpmed.analyze(table, **spec.model_dump(exclude_defaults=True), seed=1)
    result.save(tmp_path / "example.dpmed")
    opened = dpmed.load(tmp_path / "example.dpmed")
    assert opened.family.name == name
    assert opened.effects().equals(result.effects())
