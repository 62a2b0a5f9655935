"""`chaosline merge`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note


def merge(
    reports: Annotated[
        list[Path],
        typer.Argument(metavar="REPORT...", help="Each shard's report.json, or its folder."),
    ],
    report_dir: Annotated[Path, typer.Option(help="Where to write the merged report.")],
    output: Output = Format.TEXT,
) -> None:
    """Join the reports of a run's shards. Exits as the unsharded run would have."""
    from gate.report.files import carry_bundles, read_report, report_file, write_reports
    from gate.report.merge import merge_reports
    from gate.report.terminal import summary
    from gate.report.text import some

    shards = [read_report(path) for path in reports]
    merged = merge_reports(shards)
    write_reports(merged, report_dir)
    for path, shard in zip(reports, shards, strict=True):
        if missing := carry_bundles(shard, report_file(path).parent, report_dir):
            note(f"Warning: these bundles are not beside {path}: {some(missing)}.")
    output.show(summary(merged, report_dir), json=merged.to_json())
    raise typer.Exit(merged.exit_code)
