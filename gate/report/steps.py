"""A trial's name and its steps, in words."""

from gate.core.effects import Basis
from gate.core.results import Step, TrialResult
from gate.report.text import plain

_STEP_LABELS = {
    "user": "user said",
    "call": "agent called",
    "saw": "agent saw",
    "model": "model turn",
    "said": "agent said",
    "exit": "agent process",
    "fault": "fault",
    "effect": "world did",
    "reply": "world replied",
    "error": "error",
    "gap": "…",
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
    said = {step.full or step.text for step in trial.timeline if step.kind == "said"}
    evidence = set(trial.evidence)
    return [
        step
        for step in trial.timeline
        if step.kind != "model" or (step.full or step.text) not in said or step.seq in evidence
    ]


def timeline_lines(trial: TrialResult, most: int, width: int = 160) -> list[str]:
    """At most `most` steps, as safe lines. Evidence is marked with `>` and is the last to go."""
    steps, evidence = shown_steps(trial), set(trial.evidence)

    def rank(place: int) -> tuple[bool, bool, bool]:
        step = steps[place]
        return step.kind != "said", step.seq not in evidence, step.kind in ("model", "reply")

    lines, previous = [], -1
    for place in [*sorted(sorted(range(len(steps)), key=rank)[:most]), len(steps)]:
        if place > previous + 1:
            lines.append(f"  … {place - previous - 1} more")
        if place < len(steps):
            mark = ">" if steps[place].seq in evidence else " "
            step = steps[place]
            doubt = f" [{step.note}]" if step.note in (Basis.INFERRED, Basis.UNKNOWN) else ""
            lines.append(f"{mark} {step_label(step):<13} {plain(step.text, width)}{doubt}")
        previous = place
    return lines
