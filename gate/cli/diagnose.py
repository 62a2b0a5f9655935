"""`chaosline diagnose`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json


def diagnose(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A report.json, or its folder.")],
    output: Output = Format.TEXT,
) -> None:
    """Group a report's findings by cause, each with its evidence and its fix."""
    from gate.report.diagnose import diagnose_trials, diagnosis_text, report_trials, unexplained
    from gate.report.files import read_report

    report = read_report(file)
    diagnoses, gaps = diagnose_trials(report_trials(report)), unexplained(report)
    if output is Format.JSON:
        show_json({"causes": [each.to_json() for each in diagnoses], "notJudged": gaps})
        return
    show(diagnosis_text(diagnoses))
    for gap in gaps:
        note(f"Not judged: {gap}")
