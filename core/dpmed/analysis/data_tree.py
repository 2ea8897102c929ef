"""The draws as an xarray DataTree, in the layout that ArviZ reads (https://python.arviz.org/en/stable/schema)."""

import json
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.summary import side_of_zero
from dpmed.errors import InputError
from dpmed.estimands.natural import PROPORTION
from dpmed.wording import quoted

if TYPE_CHECKING:
    import xarray as xr

KEY_PARTS = ("active", "mediator", "subgroup")  # of a comparison's key
NEEDS_XARRAY = 'to_arviz needs xarray 2024.11 or later. Install it, with ArviZ, by: pip install "dpmed[arviz]"'


def _chosen(result: Fitted, choice: Sequence[str | None]) -> list[Fit]:
    fits = list(result.fits if result.has_subgroups else result.whole_fits)
    for at, (part, name) in enumerate(zip(KEY_PARTS, choice, strict=True)):
        known = dict.fromkeys(filter(None, (fit.comparison.key[at] for fit in fits)))
        if name is not None and name not in known:
            fix = f"The choices are {quoted(known, len(known))}." if known else None
            raise InputError(f"No fit has “{name}” as its {part}.", field=part, fix=fix)
        fits = [fit for fit in fits if name in (None, fit.comparison.key[at])]
    return fits


def _dataset(fit: Fit) -> "xr.Dataset":
    """Several mediators' own effects lie along `path`, since a column's name may not be fit for a variable's."""
    draws, paths = fit.draws(), fit.paths(diagnostics=False).index if fit.trial.several else []
    joint = len(draws.columns) - len(paths)
    dataset = draws.iloc[:, :joint].to_xarray()
    if len(paths):
        by_path = draws.iloc[:, joint:].to_numpy().reshape(fit.posterior.chains, -1, len(paths))
        dataset = dataset.assign(nie_path=(("chain", "draw", "path"), by_path)).assign_coords(path=list(paths))
    if not side_of_zero((draws["r11"] - draws["r00"]).to_numpy(), fit.spec.level):  # it is not interpretable
        dataset[PROPORTION] *= float("nan")
    return dataset


def _group(fits: Sequence[Fit]) -> "xr.Dataset":
    """With a dimension for each part of their keys in which they differ."""
    import xarray as xr

    lengths = {fit.posterior.draws_per_chain for fit in fits}
    if len(lengths) > 1:
        warnings.warn(
            f"These fits have from {min(lengths):,} to {max(lengths):,} draws a chain, and each is cut to its first "
            f"{min(lengths):,}, so summaries differ a little from dpmed's. For all of one fit's draws, name its "
            "active, mediator or subgroup.",
            stacklevel=4,
        )

    def stacked(own: Sequence[Fit], at: int = 0) -> "xr.Dataset":
        if at == len(KEY_PARTS):
            return _dataset(own[0]).isel(draw=slice(min(lengths)))
        names = list(dict.fromkeys(fit.comparison.key[at] for fit in own))
        parts = [stacked([fit for fit in own if fit.comparison.key[at] == name], at + 1) for name in names]
        if len({fit.comparison.key[at] for fit in fits}) == 1:
            return parts[0]
        named = [part.expand_dims({KEY_PARTS[at]: [name]}) for part, name in zip(parts, names, strict=True)]
        return xr.concat(named, KEY_PARTS[at], data_vars="all", join="outer")

    dataset = stacked(fits).transpose("chain", "draw", ...)
    return dataset.drop_vars([name for name, draws in dataset.items() if draws.isnull().all()])


def data_tree(result: Fitted, active: str | None, mediator: str | None, subgroup: str | None) -> "xr.DataTree":
    """Subgroups have a group of their own, so that their chains never shorten those of the whole trial."""
    try:
        from xarray import DataTree
    except ImportError as error:
        raise ImportError(NEEDS_XARRAY) from error

    fits = _chosen(result, (active, mediator, subgroup))
    groups = {"posterior": [fit for fit in fits if fit.comparison.subgroup == subgroup]}
    if within := [fit for fit in fits if fit not in groups["posterior"]]:
        groups["subgroups"] = within
    about: dict[str, Any] = {
        "created_at": result.made,
        "inference_library": "dpmed",
        "inference_library_version": result.versions["dpmed"],
        "seed": result.spec.seed,
        "settings": json.dumps(fits[0].settings().model_dump(mode="json")),
        "imputed_sets": result.plan.sets,
        "warnings": "\n".join(result.warnings),
    }
    tree = DataTree()
    for name, own in groups.items():
        tree[name] = DataTree(_group(own).assign_attrs(about))
    return tree


def for_installed_arviz(tree: "xr.DataTree") -> Any:
    """Before version 1, which needs Python 3.12, ArviZ reads only its own InferenceData."""
    with suppress(PackageNotFoundError):
        if version("arviz").startswith("0."):
            return import_module("arviz").from_datatree(tree)
    return tree
