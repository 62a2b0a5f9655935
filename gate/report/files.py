"""A report's folder."""

from pathlib import Path

from gate.core.errors import UsageError
from gate.core.files import write_whole
from gate.core.inert import inert_json
from gate.core.record import JsonObject
from gate.core.results import bundle_name, replies_name
from gate.report.badge import score_badge, status_badge
from gate.report.comment import CommentContext, render_comment
from gate.report.compare import Comparison
from gate.report.junit import render_junit
from gate.report.model import Report
from gate.report.page import render_page
from gate.report.parse import LIMIT_BYTES, parse_report
from gate.report.sarif import render_sarif

_MARKDOWN_LIMIT = 1_000_000
"""Under the 1 MiB that GitHub allows a job summary."""


def write_reports(
    report: Report,
    directory: Path,
    comparison: Comparison | None = None,
    context: CommentContext | None = None,
) -> None:
    """Write every format into `directory`. Raises `HarnessError` when the disk refuses.

    `context` gives `report.md` and `report.html` the same headline and notes as the comment.
    """
    write_whole(directory / "report.json", _json(report.to_json()))
    context = context or CommentContext(folder=directory)
    markdown = render_comment(report, comparison, context, _MARKDOWN_LIMIT)
    write_whole(directory / "report.md", markdown)
    write_whole(directory / "report.html", render_page(report, comparison, context))
    write_whole(directory / "junit.xml", render_junit(report, context.folder))
    write_whole(directory / "report.sarif", _json(render_sarif(report)))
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


def carry_bundles(report: Report, source: Path, target: Path) -> list[str]:
    """Copy the bundles and replies of `report` to another report folder. Names missing bundles.

    The folder is as untrusted as the report, so a link that leads out of it counts as missing.
    """
    missing = []
    for scenario in report.scenarios:
        for trial in scenario.all_trials:
            name = bundle_name(scenario.scenario_id, trial.trial_index)
            if (bundle := _read_inside(source, name)) is not None:
                write_whole(target / name, bundle)
            elif trial.repro_bundle_path:
                missing.append(name)
            name = replies_name(scenario.scenario_id, trial.trial_index)
            if (replies := _read_inside(source, name)) is not None:
                write_whole(target / name, replies)
    return missing


def _read_inside(folder: Path, name: str) -> bytes | None:
    try:
        path = (folder / name).resolve(strict=True)
        inside = path.is_relative_to(folder.resolve() / Path(name).parts[0]) and path.is_file()
        return path.read_bytes() if inside and path.stat().st_size <= LIMIT_BYTES else None
    except (OSError, ValueError, RuntimeError):
        return None


def _json(document: JsonObject) -> str:
    return inert_json(document, indent=1) + "\n"
