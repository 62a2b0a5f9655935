"""The demo's results, as a story and as JSON. Every line of a trial comes from its trace."""

import textwrap

from gate.api.demo.run import AgentRun, Demo
from gate.core.record import JsonObject

_WIDTH = 100
_HEADINGS = {
    "naive": "A naive agent tries again after an error.",
    "fixed": "The same agent and model, but its code gives each refund one idempotency key.",
}
_SPEAKERS = {"call": "agent calls", "saw": "agent sees", "said": "agent says", "effect": "world"}
_NEXT = 'Now yours: chaosline run --task "A request that it handles." -- python agent.py'


def story(demo: Demo) -> str:
    opening = [
        _field("Scenario", demo.scenario.id),
        _field("Task", demo.scenario.task),
        _field("Fault", "The refund goes through, but its reply is a timeout."),
    ]
    runs = [_section(number, run) for number, run in enumerate(demo.runs, start=1)]
    surprises = [
        f"The demo failed: the {run.agent} agent got {run.trial.verdict}, not {run.expected}."
        for run in demo.runs
        if run.trial.verdict is not run.expected
    ]
    return "\n\n".join(["\n".join(opening), *runs, "\n".join(surprises) or _NEXT])


def as_json(demo: Demo) -> JsonObject:
    agents = [
        {
            "agent": run.agent,
            "expectedVerdict": run.expected,
            **run.trial.to_json(),
            "ledger": [effect.to_json() for effect in run.ledger],
            "reportDir": str(run.report_dir),
        }
        for run in demo.runs
    ]
    return {"passed": demo.passed, "scenarioId": demo.scenario.id, "agents": agents}


def _section(number: int, run: AgentRun) -> str:
    steps = [
        _field(f"  {_SPEAKERS.get(step.kind, step.lane)}", step.text, indent=15)
        for step in run.trial.timeline
        if step.kind not in ("user", "model", "reply")  # Other lines tell what these do.
    ]
    paid = [int(effect.args["amount_cents"]) / 100 for effect in run.ledger]
    ledger = f"{len(paid)} refund{'' if len(paid) == 1 else 's'}, ${sum(paid):.2f} paid out"
    findings = [
        _field("  Ledger", ledger, indent=15),
        _field("  Verdict", f"{run.trial.verdict}. {run.trial.reason}", indent=15),
        *([_field("  Fix", run.trial.fix, indent=15)] if run.trial.fix else []),
        f"{'  Report':<15}{run.report_dir / 'report.html'}",
    ]
    return "\n".join([f"{number}. {_HEADINGS[run.agent]}", "", *steps, "", *findings])


def _field(label: str, text: str, indent: int = 10) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=label.ljust(indent),
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
    )
