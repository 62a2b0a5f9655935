"""The result of a pull request's check: the gate's decision, under the `fail-on` mode."""

from dataclasses import dataclass
from typing import Literal

from gate.report.compare import Change, Comparison
from gate.report.decide import why_incomplete
from gate.report.model import ExitCode, Report, Status
from gate.report.text import OUTCOMES, count

FailOn = Literal["findings", "regression"]


@dataclass(frozen=True)
class Check:
    exit_code: ExitCode
    headline: str
    """Such as "Failed: 1 regression". It holds only our own words and counts."""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def decide_check(
    report: Report, comparison: Comparison | None, fail_on: FailOn = "findings"
) -> Check:
    """`regression` with no base is `findings`. What could not be judged passes in neither mode."""
    exit_code = report.exit_code
    if fail_on == "regression" and comparison is not None:
        exit_code = _by_regression(report, comparison)
    if comparison and any(each.newly_skipped for each in comparison.regressions):
        exit_code = 1
    facts = _facts(report, comparison, exit_code)
    return Check(exit_code, f"{OUTCOMES[exit_code].capitalize()}: {', '.join(facts)}")


def _by_regression(report: Report, comparison: Comparison) -> ExitCode:
    for each in comparison.regressions:
        if each.new_critical or (each.head and each.head.gate.exit_code == 1):
            return 1
    invalid = any(scenario.status is Status.INVALID for scenario in report.scenarios)
    return 2 if invalid or why_incomplete(report.scenarios, report.run) else 0


def _facts(report: Report, comparison: Comparison | None, exit_code: ExitCode) -> list[str]:
    skipped = sum(scenario.status is Status.SKIPPED for scenario in report.scenarios)
    total = count(len(report.scenarios) - skipped, "scenario")
    failed = sum(scenario.gate.exit_code == 1 for scenario in report.scenarios)
    invalid = sum(scenario.status is Status.INVALID for scenario in report.scenarios)
    facts = []
    if comparison and comparison.regressions:
        tolerated = " within the tolerance" if exit_code == 0 else ""
        facts.append(count(len(comparison.regressions), "regression") + tolerated)
    elif comparison and exit_code != 2:
        facts.append("no regressions")
    if failed:
        facts.append(f"{failed} of {total} failing")
    if comparison and comparison.new_failures:
        facts.append(f"{count(len(comparison.new_failures), 'new scenario')} not passing")
    if invalid:
        facts.append(f"{invalid} of {total} invalid")
    if why_incomplete(report.scenarios, report.run) and not 0 < skipped == len(report.scenarios):
        facts.append("the run is incomplete")
    if report.gate.passed:
        facts.append(f"{total} passing")
    if skipped:
        facts.append(f"{skipped} skipped")
    if comparison:
        facts += comparison.counts(Change.WEAKENED, Change.REMOVED, Change.FIXED)
    return facts or [total]
