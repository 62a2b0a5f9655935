"""`chaosline diagnose`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json


def diagnose(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A report.json or its folder, or a bundle.")
    ],
    output: Output = Format.TEXT,
) -> None:
    """Group findings by cause, each with its evidence and its fix."""
    from gate.report.diagnose import diagnose_trials, diagnosis_text, report_trials, unexplained
    from gate.report.files import read_report

    gaps: list[str] = []
    if _is_bundle(file):
        from gate.api.replay import regrade
        from gate.runner.bundle import read_bundle

        bundle, _ = read_bundle(file, Path(".chaosline"))
        diagnoses = diagnose_trials([(bundle.scenario_id, regrade(bundle).result)])
    else:
        report = read_report(file)
        diagnoses, gaps = diagnose_trials(report_trials(report)), unexplained(report)
    if output is Format.JSON:
        show_json({"causes": [each.to_json() for each in diagnoses], "notJudged": gaps})
        return
    show(diagnosis_text(diagnoses))
    for gap in gaps:
        note(f"Not judged: {gap}")


def _is_bundle(path: Path) -> bool:
    """By a key near its start, so that a cut-off bundle is still reported as one."""
    try:
        with path.open("rb") as file:
            # Without its zero bytes, ASCII in UTF-16 reads as it does in UTF-8.
            return b'"agentArgs":' in file.read(2**16).replace(b"\0", b"")
    except OSError:
        return False
