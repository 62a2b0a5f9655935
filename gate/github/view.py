"""A result as people and later steps see it: Markdown, annotations and outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gate.github.job import ANNOTATIONS_PER_LEVEL, Level
from gate.github.names import artifact_name
from gate.github.result import Result
from gate.report.comment import CommentContext, render_comment
from gate.report.compare import Change
from gate.report.markdown import code, fence, link, prose
from gate.report.model import Report
from gate.report.text import plain

_PROBLEM_LINES = 40

Annotation = tuple[Level, str, str]
"""Its level, message and title."""


@dataclass(frozen=True)
class View:
    result: Result
    name: str
    run_url: str
    artifact_url: str | None = None

    @property
    def context(self) -> CommentContext:
        details = self.result.details
        return CommentContext(
            name=self.name,
            artifact_url=self.artifact_url,
            run_url=self.run_url,
            base_note=details.base_note,
            notes=details.notes,
            fail_on=details.fail_on,
            folder=Path(artifact_name(self.name, details.shard)),
        )

    def markdown(self, limit: int) -> str:
        if report := self.result.report:
            return render_comment(report, self.result.comparison, self.context, limit)
        return self._problem_markdown()

    def outputs(self) -> dict[str, str]:
        report, comparison = self.result.report, self.result.comparison
        return {
            "passed": "true" if report and report.gate.passed else "false",
            "regressions": str(len(comparison.regressions) if comparison else 0),
            "artifact-url": self.artifact_url or "",
        }

    def annotations(self) -> Iterator[Annotation]:
        """The check's own result comes first, and there are never more than the runner shows."""
        report, check = self.result.report, self.result.check
        if not (report and check):
            yield "error", self.result.details.problem, "Chaosline could not run"
            return
        if not check.passed:
            yield "error", f"{check.headline}. {plain(report.gate.reason, 1200)}", "Chaosline"
        yield from list(self._scenario_annotations(report))[: ANNOTATIONS_PER_LEVEL - 1]

    def _scenario_annotations(self, report: Report) -> Iterator[Annotation]:
        comparison = self.result.comparison
        regressed = {each.scenario_id for each in comparison.regressions} if comparison else set()
        excused = comparison is not None and self.result.details.fail_on == "regression"
        failing = [each for each in report.scenarios if not each.gate.passed]
        for each in sorted(failing, key=lambda scenario: scenario.scenario_id not in regressed):
            worse = each.scenario_id in regressed
            known = excused and not worse and each.gate.exit_code == 1
            parts = [each.gate.reason, each.error_line]
            if trial := each.worst_trial:
                parts += ["" if trial.reason in each.gate.reason else trial.reason, trial.fix or ""]
            title = f"{each.scenario_id} {'regressed' if worse else 'did not pass'}"
            yield "warning" if known else "error", "\n".join(map(plain, filter(None, parts))), title
        for change in (Change.WEAKENED, Change.REMOVED):
            for eased in comparison.having(change) if comparison else ():
                yield "warning", plain(eased.reason), f"{eased.scenario_id} was {change.label}"

    def _problem_markdown(self) -> str:
        details = self.result.details
        first, *rest = details.problem.strip().splitlines() or [""]
        name = f" {code(self.name, 60)}" if self.name else ""
        blocks = [
            f"## ⚠️ Chaosline{name} · Could not run",
            prose(first, 1500),
            # A failed build's cause is at the end of its log.
            fence(plain(line, 300) for line in rest[-_PROBLEM_LINES:]) if rest else "",
            *(f"> {prose(note)}" for note in details.notes[:5]),
            f"Nothing was judged, so the check does not pass. {link('Run', self.run_url)}",
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"
