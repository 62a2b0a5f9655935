"""A report's findings for `chaosline diagnose`, as text and as JSON."""

from collections import Counter

from gate.core.record import JsonObject
from gate.core.results import TrialResult
from gate.report.causes import cause_of
from gate.report.decide import why_incomplete
from gate.report.findings import Finding, failures_of, findings_of
from gate.report.model import Report
from gate.report.steps import timeline_lines, trial_name
from gate.report.text import count, plain, some


def diagnosis_text(report: Report) -> str:
    blocks = [_block(number, *each) for number, each in enumerate(_with_examples(report), 1)]
    return "\n\n".join(blocks) or "No findings."


def diagnosis_json(report: Report) -> JsonObject:
    causes = [_as_json(*each) for each in _with_examples(report)]
    return {"causes": causes, "notJudged": unexplained(report)}


def unexplained(report: Report) -> list[str]:
    """What kept the report from being judged, where no trial shows it."""
    gaps = [
        f"{each.scenario_id}: {each.gate.reason}"
        for each in report.scenarios
        if not each.gate.passed and not all(failure.trials for failure in failures_of(each))
    ]
    return [plain(gap) for gap in (why_incomplete(report.scenarios, report.run), *gaps) if gap]


def _with_examples(report: Report) -> list[tuple[Finding, TrialResult]]:
    findings = findings_of(report.scenarios)
    return [(finding, example) for finding in findings if (example := finding.first.example)]


def _as_json(finding: Finding, example: TrialResult) -> JsonObject:
    title, fix = finding.first.explanation
    return {
        "cause": cause_of(example),
        "title": title,
        "fix": fix,
        "scenarios": [failure.scenario.scenario_id for failure in finding.failures],
        "evidence": [step.to_json() for step in example.timeline if step.seq in example.evidence],
        "trials": [
            {
                "scenarioId": failure.scenario.scenario_id,
                "trialIndex": trial.trial_index,
                "verdict": trial.verdict.value,
                "reason": trial.reason,
                "fix": failure.explanation.fix,
            }
            for failure in finding.failures
            for trial in failure.trials
        ],
    }


def _block(number: int, finding: Finding, example: TrialResult) -> str:
    title, fix = finding.first.explanation
    names = [failure.scenario.scenario_id for failure in finding.failures]
    verdicts = Counter(trial.verdict for failure in finding.failures for trial in failure.trials)
    lines = [
        f"{number}. {title} ({cause_of(example)})",
        f"{count(finding.trial_count, 'trial')} "
        f"({', '.join(f'{n} {verdict}' for verdict, n in verdicts.items())}) in {some(names, 10)}",
        f"Evidence: {trial_name(example)} of {plain(names[0], 100)}. {plain(example.reason)}",
        *(f"  {line}" for line in timeline_lines(example, 12)),
        finding.first.error_line and f"Stderr: {plain(finding.first.error_line)}",
        f"Fix: {plain(fix)}",
        *(plain(f"Also, in {name}: {advice}") for name, advice in finding.also),
        example.settle and f"Add: {plain(example.settle)}",
    ]
    return "\n   ".join(filter(None, lines))
