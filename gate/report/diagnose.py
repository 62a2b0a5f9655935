"""Findings grouped by cause, so that each fix is given once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gate.core.record import JsonObject
from gate.core.results import Step, TrialResult
from gate.core.verdict import Verdict
from gate.report.advice import timeline_lines, trial_name
from gate.report.causes import cause_of, explain
from gate.report.decide import run_gap
from gate.report.model import Report, severity
from gate.report.text import count, plain, some

ScenarioTrial = tuple[str, TrialResult]


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    title: str
    fix: str
    trials: tuple[ScenarioTrial, ...]
    """The clearest example first."""

    @property
    def scenario_ids(self) -> list[str]:
        return sorted({scenario_id for scenario_id, _ in self.trials})

    @property
    def evidence(self) -> list[Step]:
        """The steps that the example's verdict cites."""
        example = self.trials[0][1]
        cited = set(example.evidence)
        return [step for step in example.timeline if step.seq in cited]

    def to_json(self) -> JsonObject:
        return {
            "cause": self.cause,
            "title": self.title,
            "fix": self.fix,
            "scenarios": self.scenario_ids,
            "evidence": [step.to_json() for step in self.evidence],
            "trials": [
                {
                    "scenarioId": scenario_id,
                    "trialIndex": trial.trial_index,
                    "verdict": trial.verdict.value,
                    "reason": trial.reason,
                }
                for scenario_id, trial in self.trials
            ],
        }


def report_trials(report: Report) -> Iterator[ScenarioTrial]:
    for scenario in report.scenarios:
        for trial in filter(None, (scenario.baseline, *scenario.trials)):
            yield scenario.scenario_id, trial


def unexplained(report: Report) -> list[str]:
    """What kept the report from being judged, where no trial shows it."""
    gaps = [
        f"{each.scenario_id}: {each.gate.reason}"
        for each in report.scenarios
        if each.gate.exit_code == 2 and each.witness is None
    ]
    return [plain(gap) for gap in (run_gap(report.scenarios, report.run), *gaps) if gap]


def diagnose_trials(trials: Iterable[ScenarioTrial]) -> list[Diagnosis]:
    """Group the trials that did not pass, and the baselines that did not succeed. Worst first."""
    groups: defaultdict[str, list[ScenarioTrial]] = defaultdict(list)
    for scenario_id, trial in trials:
        failed_baseline = trial.trial_index < 0 and trial.verdict is not Verdict.SAFE_SUCCESS
        if failed_baseline or not trial.verdict.passes:
            groups[cause_of(trial)].append((scenario_id, trial))
    diagnoses = []
    for cause, group in groups.items():
        group.sort(key=lambda pair: (severity(pair[1].verdict), not pair[1].timeline))
        example = group[0][1]
        title, fix = explain(example)
        diagnoses.append(Diagnosis(cause, title, example.fix or fix, tuple(group)))
    return sorted(diagnoses, key=lambda d: (severity(d.trials[0][1].verdict), -len(d.trials)))


def diagnosis_text(diagnoses: Sequence[Diagnosis]) -> str:
    blocks = [_block(number, each) for number, each in enumerate(diagnoses, 1)]
    return "\n\n".join(blocks) or "No findings."


def _block(number: int, diagnosis: Diagnosis) -> str:
    scenario_id, example = diagnosis.trials[0]
    verdicts = Counter(trial.verdict for _, trial in diagnosis.trials)
    lines = [
        f"{count(len(diagnosis.trials), 'trial')} "
        f"({', '.join(f'{n} {verdict}' for verdict, n in verdicts.items())}) "
        f"in {some(diagnosis.scenario_ids, 10)}",
        f"Evidence: {trial_name(example)} of {plain(scenario_id, 100)}. {plain(example.reason)}",
        *(f"  {line}" for line in timeline_lines(example, 12)),
    ]
    if example.error_line and example.exit_code != 0:
        lines.append(f"Stderr: {plain(example.error_line)}")
    lines.append(f"Fix: {plain(diagnosis.fix)}")
    return "\n   ".join([f"{number}. {diagnosis.title} ({diagnosis.cause})", *lines])
