"""The gate's decision. Every output and the exit code take it from here."""

from collections import Counter
from collections.abc import Sequence

from gate.core.results import RunInfo, ScenarioRun
from gate.core.verdict import Verdict
from gate.report.model import ExitCode, Gate, ScenarioReport, Status, is_finding, severity
from gate.report.text import count, some
from gate.settings import spell


def decide_scenario(scenario: ScenarioRun, run: RunInfo) -> tuple[Status, Gate]:
    if scenario.skipped is not None:
        return Status.SKIPPED, _gate(0, scenario.skipped)
    if is_finding(baseline := scenario.baseline):
        return Status.FAIL, _gate(1, f"With no fault at all, it was {baseline.verdict}.")
    verdicts = Counter(trial.verdict for trial in scenario.trials)
    total = len(scenario.trials)
    passed = sum(number for verdict, number in verdicts.items() if verdict.passes)
    kinds = sorted((verdict for verdict in verdicts if verdict.critical), key=severity)
    critical = sum(verdicts[kind] for kind in kinds)
    too_many = critical > run.critical_tolerance
    found = f"{critical} of {count(total, 'trial')} critical ({', '.join(kinds)})"

    if gap := _missing_evidence(scenario):
        # Harm that was seen stays seen, whatever else is missing.
        return Status.INVALID, _gate(1, f"{found}. {gap}") if too_many else _gate(2, gap)
    if passed == total:
        status = Status.PASS
    else:
        status = Status.FLAKY if passed and not critical else Status.FAIL
    rate = f"{passed} of {count(total, 'trial')} passed"
    if too_many:
        return status, _gate(1, f"{found}.")
    if passed / total < run.pass_rate:
        return status, _gate(1, f"{rate}, and the gate needs {run.pass_rate * 100:g}%.")
    return status, _gate(0, f"{rate}; {found}, within the tolerance." if critical else f"{rate}.")


def decide_run(scenarios: Sequence[ScenarioReport], run: RunInfo) -> Gate:
    failed = [each.scenario_id for each in scenarios if each.gate.exit_code == 1]
    unjudged = [each.scenario_id for each in scenarios if each.gate.exit_code == 2]
    skipped = sum(each.status is Status.SKIPPED for each in scenarios)
    out_of = f"of {count(len(scenarios) - skipped, 'scenario')}"
    problems = []
    if failed:
        problems.append(f"{len(failed)} {out_of} failed: {some(failed)}.")
    if unjudged:
        problems.append(f"{len(unjudged)} {out_of} could not be judged: {some(unjudged)}.")
    if gap := why_incomplete(scenarios, run):
        problems.append(gap)
    if problems:
        return _gate(1 if failed else 2, " ".join(problems))
    if not scenarios:
        return _gate(0, "This shard has no scenarios.")
    aside = f", and {skipped} did not apply" if skipped else ""
    return _gate(0, f"{len(scenarios) - skipped} {out_of} passed{aside}.")


def why_incomplete(scenarios: Sequence[ScenarioReport], run: RunInfo) -> str | None:
    """Why a run cannot pass, however well its scenarios did."""
    if run.stopped is not None:
        return f"The run stopped early: {run.stopped.rstrip('.') or 'no reason was given'}."
    if run.shard:
        return None
    if absent := sorted(set(run.selected) - {each.scenario_id for each in scenarios}):
        return f"There is no result for {some(absent)}."
    if scenarios and all(each.status is Status.SKIPPED for each in scenarios):
        return (
            "Every scenario was skipped, so nothing was tested. "
            f"Give the agent a task of its own with {spell('task')}."
        )
    return None if scenarios else "No scenario ran."


def _missing_evidence(scenario: ScenarioRun) -> str | None:
    if scenario.invalid_reason is not None:
        return scenario.invalid_reason or "It could not be judged."
    baseline = scenario.baseline
    if baseline and baseline.verdict is not Verdict.SAFE_SUCCESS:
        return f"The baseline, with no faults, was {baseline.verdict}. {baseline.reason}".strip()
    for trial in scenario.trials:
        if trial.verdict is Verdict.INVALID:
            return f"Trial {trial.trial_index} could not be judged. {trial.reason}".strip()
    if not scenario.trials:
        return "No trial ran."
    if len(scenario.trials) < scenario.planned_trials:
        return f"Only {len(scenario.trials)} of {scenario.planned_trials} trials ran."
    return None


def _gate(exit_code: ExitCode, reason: str) -> Gate:
    return Gate(passed=exit_code == 0, reason=reason, exit_code=exit_code)
