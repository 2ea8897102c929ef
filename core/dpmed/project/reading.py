"""Opening a project, or refusing it with the reason."""

import hashlib
import json
import os
import zlib
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import Plan, make_plan
from dpmed.analysis.result import Result
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.models.posterior import Posterior
from dpmed.project.contents import (
    FORMAT,
    FORMAT_VERSION,
    MANIFEST,
    Analysis,
    FitRecord,
    Manifest,
    Project,
    ResultRecord,
    TableRecord,
)

MOST_BYTES = 16 * 2**30
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError)


class _Damaged(Exception):
    """With a reason that is fit to show."""


class _Reader:
    def __init__(self, archive: ZipFile, manifest: Manifest) -> None:
        self.archive, self.sha256 = archive, manifest.sha256
        self.tables = [self._table(record) for record in manifest.tables]

    def _member(self, name: str) -> BytesIO:
        contents = self.archive.read(name)
        if hashlib.sha256(contents).hexdigest() != self.sha256[name]:
            raise _Damaged(f"{name} has changed since it was saved")
        return BytesIO(contents)

    def _table(self, record: TableRecord) -> Table:
        frame, excluded = (
            pd.read_parquet(self._member(f"{record.folder}/{name}.parquet")) for name in ("cells", "excluded")
        )
        about = {
            name: TypeAdapter(Table.__annotations__[name]).validate_python(value)
            for name, value in record.about.items()
        }
        value_labels = {column: dict(pairs) for column, pairs in record.value_labels.items()}
        table = Table(frame, excluded=excluded, value_labels=value_labels, **about)
        # Results quote the checksum that they were made with, whatever library versions open them.
        table.__dict__["checksum"] = record.checksum
        return table

    def _fit(self, plan: Plan, record: FitRecord) -> Fit:
        def array(name: str) -> np.ndarray:
            return np.load(self._member(f"{record.folder}/{name}.npy"), allow_pickle=False)

        comparison = {each.key: each for each in plan.comparisons}[record.key]
        values, shares, outcomes = array("values"), array("shares"), array("outcomes")
        draws, lattice = len(shares), comparison.trial.lattice
        # The kernels do not check their indices, so the shapes are checked here.
        if not (
            values.shape == lattice.values.shape
            and np.allclose(values, lattice.values, rtol=1e-9, atol=0)
            and shares.shape == (draws, 2, len(values))
            and outcomes.shape in ((draws, 2, 1, len(values)), (draws, 2, 2, len(values)))
            and shares.dtype == outcomes.dtype == np.float32
            and np.isfinite(outcomes).all()
            and abs(abs(shares).sum(axis=2) - 1).max() < 1e-3
            and record.chains == plan.spec.chains
            and draws % record.chains == 0
        ):
            raise _Damaged("its draws do not belong to its data")
        traces = {name: array(f"trace{number}") for number, name in enumerate(record.traces)}
        return Fit(comparison, plan.spec, Posterior(shares, outcomes, traces, record.chains), record.complete)

    def result(self, record: ResultRecord) -> Result:
        if not record.fits or record.spec.seed is None:
            raise _Damaged("a result has no draws or no seed")
        plan = make_plan(self.tables[record.table], record.spec)
        fits = tuple(self._fit(plan, fit) for fit in record.fits)
        return Result(plan, fits, record.made, record.versions, record.out_of_date)


def _manifest(archive: ZipFile, name: str) -> Manifest:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise InputError(f"{name} unpacks to more than {MOST_BYTES // 2**30} GB, the limit for a project.")
    fields = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"{name} is not a dpmed project.")
    if fields["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} was saved by a newer dpmed ({fields.get('written_by')}), in format {fields['format_version']}. "
            f"This one reads up to format {FORMAT_VERSION}.",
            fix="Upgrade dpmed to open it.",
        )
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
    if not 0 <= manifest.current < len(analyses):
        raise _Damaged("its list of analyses is incomplete")
    return Project(analyses, manifest.current)


def open_project(path: str | os.PathLike[str]) -> Project:
    name, restore = Path(path).name, "Open a backup or an earlier copy."
    try:
        with ZipFile(path) as archive:
            return _read(archive, _manifest(archive, name))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{name} could not be read: {error.strerror or 'it is damaged'}.") from error
    except _Damaged as reason:
        raise InputError(f"{name} is damaged: {reason}.", fix=restore) from None
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, cut short, or not a dpmed project.", fix=restore) from error
