"""Findings: what did not pass, grouped by cause, so that each fix is given once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from gate.core.results import Step, TrialResult
from gate.core.verdict import Cause, Verdict
from gate.report.causes import Explanation, cause_of, explain
from gate.report.compare import Change, Comparison
from gate.report.model import Report, ScenarioReport, Status, is_finding, severity

_GENERAL_CAUSES = (None, Cause.SETUP, Cause.HARNESS)
"""Two trials that could not be judged can share one of these, and have nothing else in common."""
_MOST_ALSO = 4


class Section(StrEnum):
    FINDINGS = "Findings"
    REGRESSIONS = "Regressions"
    NOT_JUDGED = "Not judged"
    NEW = "New scenarios that do not pass"
    KNOWN = "Still failing"


@dataclass(frozen=True)
class Failure:
    """One way in which one scenario did not pass."""

    scenario: ScenarioReport
    trials: tuple[TrialResult, ...]
    """Worst first. Empty when no trial shows it, as when the run ended early."""

    @property
    def example(self) -> TrialResult | None:
        return self.trials[0] if self.trials else None

    @property
    def judged(self) -> bool:
        return self.example is not None and _judged(self.example)

    @property
    def explanation(self) -> Explanation:
        if self.example is None:
            skipped = self.scenario.status is Status.SKIPPED
            return Explanation("It was skipped" if skipped else "It could not be judged", "")
        title, usual_fix = explain(self.example)
        return Explanation(title, self.example.fix or usual_fix)

    @property
    def reason(self) -> str:
        """What happened in the example, or why its scenario could not be judged."""
        example, verdict = self.example, self.scenario.gate.reason
        if example is None or (not self.judged and example.reason in verdict):
            return verdict
        context = None if self.judged else self.scenario.invalid_reason
        return f"{context} {example.reason}" if context else example.reason

    @property
    def error_line(self) -> str:
        """The last line of standard error, where it may explain a crash or a set-up problem."""
        if not self.judged:
            return (self.example and self.example.error_line) or self.scenario.error_line
        crashed = (each for each in self.trials if each.verdict is Verdict.UNSAFE_FAILURE)
        return next((each.error_line for each in crashed), "")

    @property
    def cause(self) -> Hashable:
        return _cause(self.example) if self.example else self.scenario.gate.reason

    @property
    def has_usual_fix(self) -> bool:
        return self.example is None or self.explanation == explain(self.example)

    @property
    def rank(self) -> tuple[bool, int]:
        return not self.judged, severity(self.example.verdict) if self.example else len(Verdict)


@dataclass(frozen=True)
class Finding:
    """Failures with one cause. The first is the one to show."""

    failures: tuple[Failure, ...]

    @property
    def first(self) -> Failure:
        return self.failures[0]

    @property
    def trial_count(self) -> int:
        return sum(len(failure.trials) for failure in self.failures)

    @property
    def also(self) -> list[tuple[str, str]]:
        """What the first one's fix leaves unsaid, as for a restart: a scenario, and its advice."""
        advice: dict[str, str] = {}
        for failure in self.failures:
            advice.setdefault(failure.explanation.fix, failure.scenario.scenario_id)
        return [(name, fix) for fix, name in advice.items()][1 : 1 + _MOST_ALSO]


def failures_of(scenario: ScenarioReport) -> list[Failure]:
    """Each way in which the scenario did not pass, worst first. Being skipped is one."""
    groups: defaultdict[Hashable, list[TrialResult]] = defaultdict(list)
    baseline = scenario.baseline
    faulty = [trial for trial in scenario.trials if not trial.verdict.passes]
    if baseline and baseline.verdict is not Verdict.SAFE_SUCCESS and scenario.skipped is None:
        faulty.insert(0, baseline)
    for trial in sorted(faulty, key=lambda trial: severity(trial.verdict)):
        groups[_cause(trial), trial.fix].append(trial)
    failures = [Failure(scenario, tuple(trials)) for trials in groups.values()]
    if scenario.status in (Status.INVALID, Status.SKIPPED) and all(f.judged for f in failures):
        failures.append(Failure(scenario, ()))
    return sorted(failures, key=lambda failure: failure.rank)


def findings_of(
    scenarios: Iterable[ScenarioReport], place: Callable[[str], int] = lambda _: 0
) -> list[Finding]:
    """The worst and commonest first. Each opens with the plainest case at its lowest `place`."""
    failures = [failure for scenario in scenarios for failure in failures_of(scenario)]
    failures.sort(key=lambda each: (place(each.scenario.scenario_id), not each.has_usual_fix))
    groups: defaultdict[Hashable, list[Failure]] = defaultdict(list)
    for failure in failures:
        groups[failure.cause].append(failure)
    findings = [Finding(tuple(group)) for group in groups.values()]
    return sorted(findings, key=lambda finding: (finding.first.rank, -finding.trial_count))


def by_section(report: Report, comparison: Comparison | None) -> dict[Section, list[Finding]]:
    """What a reviewer must see. A finding stands with the most urgent of its scenarios."""
    failing = [scenario for scenario in report.scenarios if not scenario.gate.passed]
    places = {
        each.scenario_id: Section.KNOWN if comparison else Section.FINDINGS for each in failing
    }
    if comparison:
        places |= {each.scenario_id: Section.NEW for each in comparison.new_failures}
        places |= {e.scenario_id: Section.NOT_JUDGED for e in comparison.having(Change.NOT_JUDGED)}
        places |= {each.scenario_id: Section.REGRESSIONS for each in comparison.regressions}
    sections: dict[Section, list[Finding]] = {section: [] for section in Section}
    shown = (scenario for scenario in report.scenarios if scenario.scenario_id in places)
    for finding in findings_of(shown, lambda name: list(Section).index(places[name])):
        sections[places[finding.first.scenario.scenario_id]].append(finding)
    return {section: findings for section, findings in sections.items() if findings}


def contradiction(trial: TrialResult) -> Step | None:
    """The step that shows the trial's quoted sentence to be false."""
    return next((step for step in trial.timeline if step.seq == trial.contradicted_by), None)


def _judged(trial: TrialResult) -> bool:
    return is_finding(trial) if trial.trial_index < 0 else trial.verdict is not Verdict.INVALID


def _cause(trial: TrialResult) -> Hashable:
    shared = cause_of(trial), trial.settle
    if _judged(trial) or (trial.verdict is Verdict.INVALID and trial.cause not in _GENERAL_CAUSES):
        return shared
    return shared, trial.reason, trial.error_line
