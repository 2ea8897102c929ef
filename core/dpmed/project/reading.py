"""Opening a project, or refusing it with the reason."""

import hashlib
import json
import os
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from pyarrow.parquet import read_metadata
from pydantic import TypeAdapter

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import Plan, check_all_apply, plan_of
from dpmed.data.comparisons import OPTIONAL_ROLES, CodedTable, comparisons_of
from dpmed.data.read.guards import check_size
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.errors import InputError
from dpmed.models.posterior import Adjustment, Posterior, arm_means
from dpmed.outcomes import FAMILIES
from dpmed.planning.findings import TrialPlan
from dpmed.project.contents import (
    FORMAT,
    FORMAT_VERSION,
    MANIFEST,
    Analysis,
    CodingRecord,
    FitRecord,
    Manifest,
    Project,
    ResultRecord,
    TableRecord,
    seal_of,
)
from dpmed.project.format1 import code_as_format_1
from dpmed.project.plausible import could_be_coded, could_be_drawn

# dpmed compresses nothing, so this only leaves room for a project that another program has packed again.
MOST_EXPANSION = 50
MOST_MANIFEST_BYTES = 2**26
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError, OverflowError)


class _Damaged(Exception):
    """With a reason that is fit to show."""


class _Reader:
    def __init__(self, archive: ZipFile, manifest: Manifest) -> None:
        self.archive, self.sha256 = archive, dict(manifest.sha256)
        self.tables = [self._table(record) for record in manifest.tables]

    def _member(self, name: str) -> BytesIO:
        """Each is read once, so that a small file cannot ask for much memory."""
        contents = self.archive.read(name)
        if hashlib.sha256(contents).hexdigest() != self.sha256.pop(name):
            raise _Damaged(f"{name} has changed since it was saved")
        return BytesIO(contents)

    def _frame(self, name: str) -> pd.DataFrame:
        contents = self._member(name)
        about = read_metadata(contents)
        check_size("A table of this project", rows=about.num_rows)
        frame = pd.read_parquet(contents)
        if not all(isinstance(column, str) for column in frame):
            raise _Damaged("a column has no name")
        return frame

    def _table(self, record: TableRecord) -> Table:
        frame, excluded = (self._frame(f"{record.folder}/{name}.parquet") for name in ("cells", "excluded"))
        about = {
            name: TypeAdapter(Table.__annotations__[name]).validate_python(value)
            for name, value in record.about.items()
        }
        value_labels = {column: dict(pairs) for column, pairs in record.value_labels.items()}
        table = Table(frame, excluded=excluded, value_labels=value_labels, **about)
        # Results quote the checksum that they were made with, whatever library versions open them.
        table.__dict__["checksum"] = record.checksum
        return table

    def _array(self, folder: str, name: str) -> np.ndarray:
        return np.ascontiguousarray(np.lib.format.read_array(self._member(f"{folder}/{name}.npy")))

    def _fit(self, plan: Plan, record: FitRecord, first_format: bool) -> Fit:
        array, comparison = (
            partial(self._array, record.folder),
            {each.key: each for each in plan.comparisons}[record.key],
        )
        traces = {name: array(f"trace{number}") for number, name in enumerate(record.traces)}
        shares, outcomes, arrays = (
            array("shares"),
            array("outcomes"),
            {name: array(f"arrays/{name}") for name in record.arrays},
        )
        means = np.zeros((len(shares), 2, 2)) if first_format else array("means")
        adjustments = tuple(map(Adjustment, record.explained, array("residuals") if record.explained else ()))
        profiles = tuple(
            {name: array(f"profiles{place}/{name}") for name in record.profiles}
            for place in range(plan.sets * bool(record.profiles))
        )
        knots = None if record.knots is None else np.array(record.knots)
        posterior = Posterior(
            means, shares, outcomes, traces, record.chains, arrays, adjustments, knots, plan.sets, profiles
        )
        if record.chains != plan.spec.chains or not could_be_drawn(posterior, array("values"), comparison.trial):
            raise _Damaged("its draws do not belong to its data")
        if first_format:  # whose f and q were the whole of its draws
            posterior = replace(posterior, means=arm_means(shares, outcomes))
        return Fit(comparison, plan.spec, posterior, record.complete)

    def _coded(self, table: Table, record: CodingRecord, paths: str) -> CodedTable:
        by_role = defaultdict[str, list[Variable]](list)
        for number, each in enumerate(record.variables):
            values = self._array(record.folder, f"variable{number}")
            by_role[each.role].append(Variable(each.name, each.label, values, each.levels, each.unordered))
        (treatment,), (outcome,), family = by_role["treatment"], by_role["outcome"], FAMILIES[record.family]
        optional: dict[str, Any] = {role: next(iter(by_role[role]), None) for role in OPTIONAL_ROLES}
        if vars(family):
            family = TypeAdapter(type(family)).validate_python(record.family_fields)
        rows, mediators, covariates = (
            self._array(record.folder, "rows"),
            tuple(by_role["mediator"]),
            tuple(by_role["covariate"]),
        )
        coded = CodedTable(rows, treatment, family, outcome, mediators, covariates, **optional)
        coded = replace(coded, auxiliary=tuple(by_role["auxiliary"]), paths=paths, moderator=record.moderator)
        if not could_be_coded(coded, table):
            raise _Damaged("its coded values do not belong to its data")
        return coded

    def _plan(self, record: ResultRecord) -> Plan:
        """No check of the input is made, so that a stricter one never shuts a saved result."""
        table, spec = self.tables[record.table], record.spec
        if record.coding is None:
            return plan_of(table, spec, *code_as_format_1(table, spec))
        coded = self._coded(table, record.coding, spec.paths)
        return plan_of(table, spec, coded, list(comparisons_of(coded, spec.missing)), record.coding.disclosures)

    def result(self, record: ResultRecord) -> Fitted:
        if not record.fits or record.spec.seed is None:
            raise _Damaged("a result has no draws or no seed")
        try:
            plan = self._plan(record)
            check_all_apply(plan.spec, plan.comparisons)
        except InputError as problem:
            raise _Damaged(f"its settings do not suit its data. {problem.text.removesuffix('.')}") from None
        if any(fit.complete for fit in record.fits) and len(record.fits) < len(plan.comparisons):
            raise _Damaged("some of its draws are missing")
        if len({fit.key for fit in record.fits}) < len(record.fits) or record.fits[0].key[2] is not None:
            raise _Damaged("its draws are out of order")
        fits = tuple(self._fit(plan, fit, record.coding is None) for fit in record.fits)
        return Fitted(plan, fits, record.made, record.versions, record.out_of_date)


def _manifest(archive: ZipFile, path: Path) -> Manifest:
    name, unpacked = path.name, sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_EXPANSION * path.stat().st_size or (
        MANIFEST in archive.namelist() and archive.getinfo(MANIFEST).file_size > MOST_MANIFEST_BYTES
    ):
        raise _Damaged("it unpacks to far more than it could hold")
    fields = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"{name} is not a dpmed project.")
    if fields["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} was saved by a newer dpmed ({fields.get('written_by')}), in format {fields['format_version']}. "
            f"This one reads up to format {FORMAT_VERSION}.",
            fix="Upgrade dpmed to open it.",
        )
    if fields.get("seal") != seal_of(fields):
        raise _Damaged("its settings have changed since it was saved")
    return Manifest.model_validate(fields)


def _read(archive: ZipFile, manifest: Manifest) -> Project:
    reader = _Reader(archive, manifest)
    analyses = tuple(
        Analysis(
            record.name,
            record.spec,
            None if record.table is None else reader.tables[record.table],
            record.source,
            reader.result(record.result) if record.result else None,
        )
        for record in manifest.analyses
    )
    if not 0 <= manifest.current < max(len(analyses), bool(manifest.plan)):
        raise _Damaged("its list of analyses is incomplete")
    return Project(analyses, manifest.current, manifest.plan)


def plan_in(path: str | os.PathLike[str]) -> TrialPlan | None:
    """Without reading the draws. None too if there is no such project, or it cannot be read."""
    with suppress(OSError, _Damaged, *_DAMAGE), ZipFile(path) as archive:
        return _manifest(archive, Path(path)).plan
    return None


def open_project(path: str | os.PathLike[str]) -> Project:
    name, restore = Path(path).name, "Open a backup or an earlier copy."
    try:
        with ZipFile(path) as archive:
            return _read(archive, _manifest(archive, Path(path)))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{name} could not be read: {error.strerror or 'it is damaged'}.") from error
    except MemoryError:
        raise InputError(f"{name} needs more memory than this computer has free, or is damaged.") from None
    except _Damaged as reason:
        raise InputError(f"{name} is damaged: {reason}.", fix=restore) from None
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, cut short, or not a dpmed project.", fix=restore) from error
