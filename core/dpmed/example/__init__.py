"""The examples: simulated trials, each with its generator and true effects. No one in them is real."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

from dpmed.data.load import load_table
from dpmed.data.table import Table
from dpmed.example import heart_failure, weight
from dpmed.example.weight import ARMS, simulate_trial, true_effects
from dpmed.spec import Spec
from dpmed.spec.source import Source

__all__ = ["ARMS", "EXAMPLES", "EXAMPLE_SPEC", "example_path", "example_table", "simulate_trial", "true_effects"]

ExampleName = Literal["weight", "heart_failure"]
SIMULATED = "These data are simulated. They come from no real trial."


class Example(NamedTuple):
    title: str
    labels: Mapping[str, str]
    spec: Spec


EXAMPLES: dict[ExampleName, Example] = {
    "weight": Example("Simulated weight-maintenance trial", weight.LABELS, weight.SPEC),
    "heart_failure": Example("Simulated heart-failure trial", heart_failure.LABELS, heart_failure.SPEC),
}
EXAMPLE_SPEC = weight.SPEC


def example_path(name: ExampleName = "weight") -> Path:
    return Path(str(files("dpmed_resources") / f"simulated_{name}_trial.csv"))


def example_at(path: Path | None) -> ExampleName | None:
    return next((name for name in EXAMPLES if path == example_path(name)), None)


def example_table(name: ExampleName = "weight") -> Table:
    table, example = load_table(example_path(name), Source(encoding="utf-8")), EXAMPLES[name]
    return replace(table, name=example.title, labels=example.labels, steps=(SIMULATED,))
