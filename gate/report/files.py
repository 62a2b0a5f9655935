"""A report's folder."""

import json
from pathlib import Path

from gate.core.errors import UsageError
from gate.core.files import write_whole
from gate.core.record import JsonObject
from gate.report.badge import score_badge, status_badge
from gate.report.comment import CommentContext, render_comment
from gate.report.compare import Comparison
from gate.report.model import Report
from gate.report.parse import LIMIT_BYTES, parse_report

__all__ = ["parse_report", "read_report", "report_file", "write_reports"]

_MARKDOWN_LIMIT = 1_000_000
"""Under the 1 MiB that GitHub allows a job summary."""


def write_reports(
    report: Report,
    directory: Path,
    comparison: Comparison | None = None,
    context: CommentContext | None = None,
) -> None:
    """Write every format into `directory`. Raises `HarnessError` when the disk refuses.

    `context` gives `report.md` the same headline and notes as the comment.
    """
    write_whole(directory / "report.json", _json(report.to_json()))
    markdown = render_comment(report, comparison, context or CommentContext(), _MARKDOWN_LIMIT)
    write_whole(directory / "report.md", markdown)
    for name, badge in (("badge", status_badge(report)), ("score", score_badge(report))):
        write_whole(directory / f"{name}.svg", badge.svg())
        write_whole(directory / f"{name}.json", _json(badge.endpoint()))


def report_file(path: Path) -> Path:
    """`path`, or the `report.json` in it when it is a folder."""
    return path / "report.json" if path.is_dir() else path


def read_report(path: Path) -> Report:
    """Read a `report.json`, or the one in a folder. Raises `UsageError` when that fails."""
    try:
        path = report_file(path)
        with path.open("rb") as file:
            data = file.read(LIMIT_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"Cannot read {path}: {error.strerror}. `chaosline run --report-dir` writes a report."
        ) from error
    return parse_report(data, str(path))


def _json(document: JsonObject) -> str:
    """A CI runner obeys `##[` anywhere in a line, even in a file that a step prints."""
    return json.dumps(document, indent=1).replace("##[", "#\\u0023[") + "\n"
