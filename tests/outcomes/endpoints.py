"""One simulated trial of each kind, and its fit."""

from functools import cache

import dpmed
from benchmarks.designs import DESIGNS, simulate


def analyze(name, frame=None, **settings):
    frame = simulate(name, 0) if frame is None else frame
    return dpmed.analyze(frame, **DESIGNS[name].settings | {"seed": 1} | settings)


fitted = cache(analyze)
