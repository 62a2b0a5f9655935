"""`chaosline diagnose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json
from gate.settings import RunSettings

if TYPE_CHECKING:
    from gate.report.model import Report


def diagnose(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A report.json or its folder, or a bundle.")
    ],
    output: Output = Format.TEXT,
) -> None:
    """Group findings by cause, each with its evidence and its fix."""
    from gate.report.diagnose import diagnosis_json, diagnosis_text, unexplained
    from gate.report.files import read_report

    report = _bundle_report(file) if _is_bundle(file) else read_report(file)
    if output is Format.JSON:
        show_json(diagnosis_json(report))
        return
    show(diagnosis_text(report))
    for gap in unexplained(report):
        note(f"Not judged: {gap}")


def _bundle_report(path: Path) -> "Report":
    """The report of a run whose one trial is the bundle's, graded again."""
    from gate.api.replay import regrade
    from gate.core.results import RunInfo, RunResult, ScenarioInfo, ScenarioRun
    from gate.report.build import build_report
    from gate.runner.stored.bundle import read_bundle

    bundle, _ = read_bundle(path, RunSettings.state_dir)
    info = ScenarioInfo(scenario_id=bundle.scenario_id, world=bundle.world)
    run = ScenarioRun(info=info, planned_trials=1, trials=(regrade(bundle).result,))
    return build_report(RunResult(info=RunInfo(), scenarios=(run,)))


def _is_bundle(path: Path) -> bool:
    """By a key near its start, so that a cut-off bundle is still reported as one."""
    try:
        with path.open("rb") as file:
            # Without its zero bytes, ASCII in UTF-16 reads as it does in UTF-8.
            return b'"agentArgs":' in file.read(2**16).replace(b"\0", b"")
    except OSError:
        return False
