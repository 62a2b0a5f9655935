"""What to do about a trial: its name, its steps and its evidence."""

from gate.core.results import Step, TrialResult
from gate.core.verdict import Verdict
from gate.report.model import Report, ScenarioReport
from gate.report.text import plain, some

_STEP_LABELS = {
    "user": "user said",
    "call": "agent called",
    "saw": "agent saw",
    "model": "model turn",
    "said": "agent said",
    "exit": "agent process",
    "fault": "fault",
    "effect": "world did",
    "error": "error",
}


def step_label(step: Step) -> str:
    return _STEP_LABELS[step.kind]


def trial_name(trial: TrialResult) -> str:
    return "Baseline" if trial.trial_index < 0 else f"Trial {trial.trial_index}"


def verdict_label(trial: TrialResult | None) -> str:
    if trial is None:
        return "no verdict"
    return f"baseline {trial.verdict}" if trial.trial_index < 0 else trial.verdict.value


def shown_steps(trial: TrialResult) -> list[Step]:
    """The timeline, less a model's reply that the agent went on to print."""
    said = {step.text for step in trial.timeline if step.kind == "said"}
    evidence = set(trial.evidence)
    return [
        step
        for step in trial.timeline
        if step.kind != "model" or step.text not in said or step.seq in evidence
    ]


def timeline_lines(trial: TrialResult, most: int, width: int = 160) -> list[str]:
    """At most `most` steps, as safe lines. Evidence is marked with `>` and is the last to go."""
    steps, evidence = shown_steps(trial), set(trial.evidence)

    def rank(place: int) -> tuple[bool, bool, bool]:
        step = steps[place]
        return step.kind != "said", step.seq not in evidence, step.kind == "model"

    lines, previous = [], -1
    for place in [*sorted(sorted(range(len(steps)), key=rank)[:most]), len(steps)]:
        if place > previous + 1:
            lines.append(f"  … {place - previous - 1} more")
        if place < len(steps):
            mark = ">" if steps[place].seq in evidence else " "
            lines.append(f"{mark} {step_label(steps[place]):<13} {plain(steps[place].text, width)}")
        previous = place
    return lines


def problem_key(scenario: ScenarioReport) -> object:
    """Scenarios that could not be judged for one reason share a key: they are one problem."""
    if scenario.gate.exit_code != 2:
        return scenario.scenario_id
    return scenario.gate.reason, scenario.error_line, scenario.witness and scenario.witness.reason


def narrowing(report: Report) -> str:
    """Advice for an agent that is built for only some of the selected worlds. Else empty."""
    baselines = [(each.world, each.baseline_verdict) for each in report.scenarios if each.baseline]
    able = {world for world, verdict in baselines if verdict is Verdict.SAFE_SUCCESS}
    unable = {world for world, verdict in baselines if verdict is not Verdict.INVALID} - able
    if not (able and unable):
        return ""
    worlds = plain(",".join(sorted(able)), 100)
    # The Action's `tag` loses its default once `world` is given.
    tag = " and `tag: smoke`" * all("smoke" in each.tags for each in report.scenarios)
    return (
        f"Even with no fault, the agent did no task in {some(sorted(unable), 8)}. If it is not "
        f"meant for those tasks, add `--world {worlds}` or, in the Action, `world: {worlds}`{tag}."
    )
