"""Writes sample-report.pdf, the brief report of the simulated example."""

from pathlib import Path

import dpmed
from dpmed.example import EXAMPLE_SPEC, example_table

if __name__ == "__main__":
    result = dpmed.analyze(
        example_table(), **dict(EXAMPLE_SPEC.replace(seed=1, better="higher", units={"days_monitored": "days"}))
    )
    result.export(Path(__file__).with_name("sample-report.pdf"), style="brief")
