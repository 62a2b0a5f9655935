"""`chaosline report-diff`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note
from gate.core.errors import UsageError


def report_diff(
    base: Annotated[Path, typer.Option(help="The earlier report.json, or its folder.")],
    head: Annotated[Path, typer.Option(help="The later report.json, or its folder.")],
    report_dir: Annotated[
        Path | None, typer.Option(help="Write the head's reports here, compared with the base.")
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Compare two reports. Exits 1 on a regression."""
    from gate.report.comment import CommentContext
    from gate.report.compare import Change, compare, why_incomparable
    from gate.report.decide import why_incomplete
    from gate.report.files import carry_bundles, read_report, report_file, write_reports
    from gate.report.model import TYPESCRIPT_FORMAT
    from gate.report.terminal import comparison_summary
    from gate.report.text import plain

    before, after = read_report(base), read_report(head)
    if before.run.steered:
        raise UsageError(
            f"{base} is from a run that was steered by hand, so it cannot serve as a base. "
            "Run it again, and let it finish by itself."
        )
    comparison = compare(before, after)
    caveat = None if after.format_version == TYPESCRIPT_FORMAT else why_incomparable(before, after)
    folder = report_file(head).parent
    if report_dir:
        context = CommentContext(base_note=caveat or "", folder=report_dir)
        write_reports(after, report_dir, comparison, context)
        carry_bundles(after, folder, report_dir)
        note(f"The page is {report_dir / 'report.html'}.")
    text = comparison_summary(comparison, folder if (folder / "repro").is_dir() else None)
    output.show(text, json=comparison.to_json() | {"caveat": caveat})
    if caveat:
        note(f"Note: {caveat}")
    if comparison.regressions:
        raise typer.Exit(1)
    unjudged = (each.reason for each in comparison.having(Change.NOT_JUDGED))
    if gap := why_incomplete(after.scenarios, after.run) or next(unjudged, None):
        note(f"The head is incomplete, so it may hide a regression. {plain(gap)}")
        raise typer.Exit(2)
