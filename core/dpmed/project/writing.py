"""Writing a project as a zip of JSON, Parquet and NumPy files."""

import hashlib
import json
import os
from dataclasses import fields
from io import BytesIO
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import Plan
from dpmed.atomic import atomic_write
from dpmed.data.comparisons import OPTIONAL_ROLES
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.project.contents import (
    MANIFEST,
    AnalysisRecord,
    CodingRecord,
    FitRecord,
    Manifest,
    Project,
    ResultRecord,
    TableRecord,
    seal_of,
)
from dpmed.version import __version__

EXTENSION = ".dpmed"


class _Writer:
    """Members are stored as they are: draws barely compress, and Parquet already has."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive, self._numbers = archive, count(1)
        self.sha256: dict[str, str] = {}
        self.tables: dict[Table, TableRecord] = {}

    def _add(self, name: str, contents: pd.DataFrame | np.ndarray) -> None:
        """Draws go straight from their own memory, since a copy of them would hold the GIL."""
        start, rest, digest = BytesIO(), memoryview(b""), hashlib.sha256()
        if isinstance(contents, pd.DataFrame):
            contents.to_parquet(start, index=True)
        else:
            array = np.ascontiguousarray(contents)
            np.lib.format.write_array_header_1_0(start, np.lib.format.header_data_from_array_1_0(array))
            rest = array.reshape(-1).view(np.uint8).data
        with self.archive.open(name, "w", force_zip64=True) as member:
            for part in (start.getbuffer(), rest):
                digest.update(part)
                member.write(part)
        self.sha256[name] = digest.hexdigest()

    def table(self, table: Table) -> int:
        """Analyses of the same table share one copy."""
        if table not in self.tables:
            folder = f"tables/{len(self.tables) + 1}"
            about = {field.name: getattr(table, field.name) for field in fields(table)}
            self._add(f"{folder}/cells.parquet", about.pop("frame"))
            self._add(f"{folder}/excluded.parquet", about.pop("excluded"))
            value_labels = {column: list(labels.items()) for column, labels in about.pop("value_labels").items()}
            record = TableRecord(folder=folder, checksum=table.checksum, value_labels=value_labels, about=about)
            self.tables[table] = record
        return list(self.tables).index(table)

    def fit(self, fit: Fit) -> FitRecord:
        folder, posterior = f"draws/{next(self._numbers)}", fit.sampled
        arrays = {
            "values": np.concatenate([each.lattice.values for each in fit.trial.mediators]),
            "shares": posterior.shares,
            "outcomes": posterior.outcomes,
        }
        arrays |= {"means": posterior.means} | {f"arrays/{name}": array for name, array in posterior.arrays.items()}
        if posterior.adjustments:
            arrays["residuals"] = np.array([each.residuals for each in posterior.adjustments])
        for place, profiles in enumerate(posterior.profiles):
            arrays |= {f"profiles{place}/{name}": array for name, array in profiles.items()}
        arrays |= {f"trace{number}": trace for number, trace in enumerate(posterior.traces.values())}
        for name, array in arrays.items():
            self._add(f"{folder}/{name}.npy", array)
        return FitRecord(
            folder=folder,
            key=fit.comparison.key,
            chains=posterior.chains,
            traces=list(posterior.traces),
            complete=fit.complete,
            arrays=list(posterior.arrays),
            explained=[each.explained for each in posterior.adjustments],
            profiles=[name for each in posterior.profiles[:1] for name in each],
            knots=None if posterior.knots is None else posterior.knots.tolist(),
        )

    def coding(self, plan: Plan) -> CodingRecord:
        folder, coded = f"coded/{next(self._numbers)}", plan.coded
        variables = [("treatment", coded.treatment), ("outcome", coded.outcome)]
        variables += [
            *(("mediator", each) for each in coded.mediators),
            *(("auxiliary", each) for each in coded.auxiliary),
            *(("covariate", each) for each in coded.covariates),
        ]
        variables += [(role, each) for role in OPTIONAL_ROLES if (each := getattr(coded, role))]
        self._add(f"{folder}/rows.npy", coded.rows)
        for number, (_, variable) in enumerate(variables):
            self._add(f"{folder}/variable{number}.npy", variable.values)
        records = [
            {"role": role, "name": each.name, "label": each.label, "levels": each.levels, "unordered": each.unordered}
            for role, each in variables
        ]
        family = {"family": coded.family.name, "family_fields": vars(coded.family)}
        return CodingRecord.model_validate(
            {
                "folder": folder,
                **family,
                "variables": records,
                "disclosures": plan.disclosures,
                "moderator": coded.moderator,
            }
        )

    def result(self, result: Fitted) -> ResultRecord:
        return ResultRecord(
            spec=result.spec,
            table=self.table(result.plan.table),
            made=result.made,
            versions=dict(result.versions),
            out_of_date=result.out_of_date,
            fits=[self.fit(fit) for fit in result.fits],
            coding=self.coding(result.plan),
        )


def save_project(project: Project, path: str | os.PathLike[str]) -> None:
    # The extension keeps a slip of the hand from writing a project over the user's data file.
    if Path(path).suffix.lower() != EXTENSION:
        raise InputError(f"A project's name must end in {EXTENSION}, and {Path(path).name} does not.")
    with atomic_write(path) as stream, ZipFile(stream, "w") as archive:
        writer = _Writer(archive)
        analyses = [
            AnalysisRecord(
                name=analysis.name,
                spec=analysis.spec,
                table=writer.table(analysis.table) if analysis.table else None,
                source=analysis.source and os.fspath(analysis.source),
                result=writer.result(analysis.result) if analysis.result else None,
            )
            for analysis in project.analyses
        ]
        manifest = Manifest(
            written_by=__version__,
            current=project.current,
            tables=list(writer.tables.values()),
            analyses=analyses,
            plan=project.plan,
            sha256=writer.sha256,
        )
        manifest.seal = seal_of(json.loads(manifest.model_dump_json()))
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
