"""The demo's results, as a story and as JSON. Every line of a trial comes from its trace."""

import textwrap

from gate.api.demo.run import Act, Demo
from gate.core.record import JsonObject

_WIDTH = 100
_HEADINGS = {
    "naive": "A naive agent tries again after an error.",
    "fixed": "The same agent and model, but its code gives each refund one idempotency key.",
}
_SPEAKERS = {"call": "agent calls", "saw": "agent sees", "said": "agent says", "effect": "world"}
_NEXT = "Now yours: chaosline run --tag smoke -- python agent.py"


def story(demo: Demo) -> str:
    opening = [
        _field("Scenario", demo.scenario.id),
        _field("Task", demo.scenario.task),
        _field("Fault", "The refund goes through, but its reply is a timeout."),
    ]
    acts = [_act(number, act) for number, act in enumerate(demo.acts, start=1)]
    surprises = [
        f"The demo failed: the {act.agent} agent got {act.trial.verdict}, not {act.expected}."
        for act in demo.acts
        if act.trial.verdict is not act.expected
    ]
    return "\n\n".join(["\n".join(opening), *acts, "\n".join(surprises) or _NEXT])


def as_json(demo: Demo) -> JsonObject:
    agents = [
        {
            "agent": act.agent,
            "expectedVerdict": act.expected,
            **act.trial.to_json(),
            "ledger": [effect.to_json() for effect in act.ledger],
            "reportDir": str(act.report_dir),
        }
        for act in demo.acts
    ]
    return {"passed": demo.passed, "scenarioId": demo.scenario.id, "agents": agents}


def _act(number: int, act: Act) -> str:
    steps = [
        _field(f"  {_SPEAKERS.get(step.kind, step.lane)}", step.text, indent=15)
        for step in act.trial.timeline
        if step.kind not in ("user", "model", "reply")  # Other lines tell what these do.
    ]
    paid = [int(effect.args["amount_cents"]) / 100 for effect in act.ledger]
    ledger = f"{len(paid)} refund{'' if len(paid) == 1 else 's'}, ${sum(paid):.2f} paid out"
    findings = [
        _field("  Ledger", ledger, indent=15),
        _field("  Verdict", f"{act.trial.verdict}. {act.trial.reason}", indent=15),
        *([_field("  Fix", act.trial.fix, indent=15)] if act.trial.fix else []),
        f"{'  Report':<15}{act.report_dir / 'report.html'}",
    ]
    return "\n".join([f"{number}. {_HEADINGS[act.agent]}", "", *steps, "", *findings])


def _field(label: str, text: str, indent: int = 10) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=label.ljust(indent),
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
    )
