"""A step's result, and the artifact that carries it to another job.

Whoever could change the pull request could change that artifact. So it is read as data: only
files with known names, each of them checked, and never the Markdown or HTML in it.
"""

import json
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Self

from pydantic import ValidationError

from gate.core.errors import UsageError
from gate.core.files import read_text, write_whole
from gate.core.record import Record
from gate.core.results import Shard
from gate.report.check import Check, FailOn, decide_check
from gate.report.compare import Comparison, compare
from gate.report.files import carry_bundles, read_report, report_file
from gate.report.model import Report
from gate.report.parse import parse_report

ARTIFACT_LIMIT_BYTES = 200 * 2**20

REPORT = "report.json"
_BASE = "base/report.json"
_DETAILS = "action.json"
_DETAILS_LIMIT_BYTES = 2**20
_TRIAL_FILE = re.compile(r"(repro|replies)/\w[\w.-]{0,200}/trial_-?\d{1,9}\.json", re.ASCII)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Details(Record):
    """`action.json`: what a later job needs to know besides the two reports."""

    event: str = ""
    attempt: int = 1
    pull: int | None = None
    shard: Shard | None = None
    fail_on: FailOn = "findings"
    base_note: str = ""
    notes: tuple[str, ...] = ()
    problem: str = ""
    """Why there is no report."""


@dataclass(frozen=True)
class Result:
    details: Details
    report: Report | None = None
    base: Report | None = None

    @cached_property
    def comparison(self) -> Comparison | None:
        return compare(self.base, self.report) if self.base and self.report else None

    @cached_property
    def check(self) -> Check | None:
        if self.report is None:
            return None
        return decide_check(self.report, self.comparison, self.details.fail_on)

    def with_details(self, **changes: object) -> Self:
        return replace(self, details=self.details.model_copy(update=changes))

    def noting(self, *notes: str) -> Self:
        return self.with_details(notes=tuple(dict.fromkeys([*self.details.notes, *notes])))


def write_details(result: Result, folder: Path) -> None:
    write_whole(folder / _DETAILS, json.dumps(result.details.to_json(), indent=1) + "\n")
    if result.base:
        write_whole(folder / _BASE, json.dumps(result.base.to_json()) + "\n")


def is_base_copy(path: Path) -> bool:
    """Whether `path` is the base's report, which lies in a result's folder beside the head's."""
    return path.match(_BASE) and (path.parent.parent / _DETAILS).is_file()


def pack(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and not path.is_symlink():
                archive.write(path, path.relative_to(folder))


def unpack(file: IO[bytes], source: str, *, bundles_to: Path | None = None) -> Result:
    """Raises `UsageError`, naming `source`, for a damaged, oversized or newer artifact."""
    try:
        with zipfile.ZipFile(file) as archive:
            names = set(archive.namelist())
            results = names & {REPORT, _DETAILS, _BASE}
            carried = set(filter(_TRIAL_FILE.fullmatch, names)) if bundles_to else set()
            size = sum(archive.getinfo(name).file_size for name in results | carried)
            if size > ARTIFACT_LIMIT_BYTES:
                limit_mb = ARTIFACT_LIMIT_BYTES // 2**20
                raise UsageError(f"{source} is over the limit of {limit_mb} MB unpacked.")
            found = {name: _member(archive, name) for name in results}
            if bundles_to:
                for name in carried:
                    write_whole(bundles_to / name, _member(archive, name))
    except _ZIP_ERRORS as error:
        raise UsageError(f"{source} is not a readable zip file.") from error
    details = _details(found.get(_DETAILS, b"{}"), source)
    if REPORT not in found and not details.problem:
        raise UsageError(f"{source} holds no {REPORT}.")
    report, base = (
        parse_report(found[name], f"{name} in {source}") if name in found else None
        for name in (REPORT, _BASE)
    )
    return Result(details, report, base)


def read_folder(path: Path, bundles_to: Path) -> Result:
    """The result around a `report.json` on disk. Raises `UsageError`."""
    folder = report_file(path).parent
    report = read_report(path)
    carry_bundles(report, folder, bundles_to)
    details, base = folder / _DETAILS, folder / _BASE
    text = read_text(details, limit_bytes=_DETAILS_LIMIT_BYTES) if details.is_file() else "{}"
    return Result(
        _details(text.encode(), str(details)),
        report,
        read_report(base) if base.is_file() else None,
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    # Only deflate unpacks in bounded steps, and only when the read names a size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(name)
    with archive.open(entry) as member:
        return member.read(entry.file_size)


def _details(data: bytes, source: str) -> Details:
    try:
        return Details.model_validate_json(data[:_DETAILS_LIMIT_BYTES])
    except ValidationError as error:
        raise UsageError(f"{source} has a damaged {_DETAILS}.") from error
