"""Results for programs to read: the API's own row and column names, with every digit."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.sensitivity import OWN_PATH
from dpmed.report.accounts import account_of
from dpmed.report.writers.delimited import csv_bytes


def frame_csv(frame: pd.DataFrame) -> bytes:
    return csv_bytes([frame.columns, *frame.itertuples(index=False, name=None)])


def _about(result: Fitted, fit: Fit) -> dict[str, Any]:
    trial, settings = fit.trial, fit.settings()
    assumed: dict[str, Any] = dict(settings) | account_of(trial).choice
    assumed["fixed_at"] = "; ".join(settings.fixed_at)
    if trial.has_one_scale:
        assumed |= {"epsilon": fit.worlds.epsilon(settings), "rho": fit.worlds.rho(settings)}
    shifts = dict(zip(("missing_shift_control", "missing_shift_active"), assumed.pop("missing_shift"), strict=True))
    return {
        "comparison": result.fits.index(fit) + 1,
        **dict(zip(("control", "active"), trial.arm_names, strict=True)),
        **dict(zip(("n_control", "n_active"), trial.arm_sizes, strict=True)),
        "mediator": fit.comparison.key[1],
        **({"paths": result.spec.paths} if len(result.spec.mediator) > 1 else {}),
        **({"moderator": trial.moderator_name} if trial.moderator_name else {}),
        "outcome": trial.outcome.name,
        "event": trial.family.event(trial.outcome),
        **({account_of(trial).follow_up_role: trial.follow_up.name} if trial.follow_up else {}),
        **({"cluster": trial.clusters.name} if trial.clusters else {}),
        **({"weights": trial.weights.name} if trial.weights else {}),
        "subgroup": fit.comparison.subgroup,
        **{name: f"from {each[0]} to {each[1]}" if isinstance(each, tuple) else each for name, each in assumed.items()},
        **shifts,
    }


def stacked(result: Fitted, frame_of: Callable[[Fit], pd.DataFrame], fits: Iterable[Fit] | None = None) -> pd.DataFrame:
    """Each fit's rows, with what they are of and what was assumed. The frame's own columns win."""
    frames, warnings = [], " ".join(result.warnings)
    for fit in fits or result.fits:
        frame = frame_of(fit)
        frame = frame.reset_index() if any(frame.index.names) else frame
        about = _about(result, fit) | {"warnings": warnings}
        frames.append(frame.assign(**{name: value for name, value in about.items() if name not in frame}))
    return pd.concat(frames, ignore_index=True)


def _effects(fit: Fit) -> pd.DataFrame:
    """Several mediators' own effects follow, as rows `path` that `mediator` tells apart, and any `dependence`."""
    if not (trial := fit.trial).several:
        return fit.effects()
    own, names = fit.paths(), [each.name for each in trial.listed_mediators]
    together, rest = fit.comparison.key[1], list(own.index[len(names) :])
    own = own.set_axis(pd.Index([OWN_PATH] * len(names) + rest, name="effect"))
    return pd.concat([fit.effects().assign(mediator=together), own.assign(mediator=names + [together] * len(rest))])


def effects_csv(result: Fitted, with_paths: bool = True) -> bytes:
    return frame_csv(stacked(result, _effects if with_paths else Fit.effects))
