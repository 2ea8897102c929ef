"""The Python face of dpmed."""

from typing import Any

from dpmed.analysis.plan import make_plan
from dpmed.analysis.result import Result
from dpmed.analysis.run import Run
from dpmed.data.load import Data, load_table
from dpmed.spec import Spec


def analyze(data: Data, *, threads: int | None = None, **settings: Any) -> Result:
    """Fit a trial, given as a path or a DataFrame. The settings are the fields of `dpmed.Spec`.

    Raises `InputError`, before any sampling, if the data or the settings cannot be analysed.
    """
    spec = Spec.checked(settings)
    return Run(make_plan(load_table(data, spec), spec), threads).finish()
