"""Writes sample-report.pdf, the brief report of the simulated example."""

from pathlib import Path

import dpmed
from dpmed.example import EXAMPLE_SPEC, example_table

WORDS = {
    "labels": {"days_monitored": "self-monitoring", "kept_weight_off": "keeping weight off"},
    "units": {"days_monitored": "days"},
    "better": "higher",
    "title": "Coaching, self-monitoring and keeping weight off",
}

if __name__ == "__main__":
    result = dpmed.analyze(example_table(), **dict(EXAMPLE_SPEC.replace(seed=1, **WORDS)))
    result.export(Path(__file__).with_name("sample-report.pdf"), style="brief")
