"""`chaosline replay`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.common import Format, Output, note
from gate.cli.options import Agent, Given, takes_settings
from gate.core.errors import UsageError
from gate.settings import RunSettings, spell

if TYPE_CHECKING:
    from gate.api.replay import Replay
    from gate.core.results import Step

_VOICES = {
    "user": "Task:",
    "call": "The agent called",
    "saw": "The agent saw",
    "model": "Its model:",
    "said": "The agent printed:",
    "exit": "The agent",
    "fault": "Fault:",
    "effect": "The world:",
    "reply": "The world replied:",
    "error": "Error:",
    "gap": "…",
}


@takes_settings("replay")
def replay(
    *,
    bundle: Annotated[Path, typer.Option(help="A critical trial's bundle.")],
    agent: Agent = None,
    explain: Annotated[bool, typer.Option("--explain", help="Tell it step by step.")] = False,
    no_rerun: Annotated[
        bool, typer.Option("--no-rerun", help="Only grade the recording again.")
    ] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Use the real model once the agent leaves the recording.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Run the commands of a bundle from elsewhere.")
    ] = False,
    given: Given,
    output: Output = Format.TEXT,
) -> None:
    """Run a critical trial again with its recorded model replies: no key, no network, no cost."""
    from gate.api.replay import check_consent, commands_in, regrade, rerun, settings_for
    from gate.cli.progress import Notes
    from gate.core.verdict import Verdict
    from gate.runner.stored.bundle import read_bundle
    from gate.runner.trial.environment import passed_variables

    recorded, made_here = read_bundle(_located(bundle), RunSettings.state_dir)
    note("\n  ".join(["The bundle holds these commands:", *commands_in(recorded)]))
    trusted = made_here or yes
    settings = settings_for(recorded, agent or (), given, trusted=trusted)
    passed = passed_variables(settings.pass_env)
    if unset := ", ".join(name for name in recorded.env_names if name not in passed):
        note(f"The trial's agent had {unset}. Give {spell('env')} for each that it needs.")
    if no_rerun:
        outcome = regrade(recorded, settings, trusted=trusted)
    else:
        if not trusted:
            check_consent(recorded, agent_given=bool(agent), workspace=Path.cwd())
        outcome = rerun(recorded, settings, trusted=trusted, live=live, observer=Notes())
    story = [*_story(outcome), ""] if explain else []
    text = "\n".join([*story, *_summary(recorded.scenario_id, outcome)])
    output.show(text, json={"scenarioId": recorded.scenario_id, **_as_json(outcome)})
    raise typer.Exit(2 if outcome.result.verdict is Verdict.INVALID else 0)


def _located(bundle: Path) -> Path:
    """A comment cannot know the name that its reader gave the report's folder on unpacking it."""
    name = Path(*bundle.parts[-3:])
    if bundle.exists() or bundle.is_absolute() or name.parts[:1] != ("repro",):
        return bundle
    folders = [Path(), *(each for each in sorted(Path().iterdir()) if each.name != ".chaosline")]
    found = [folder / name for folder in folders if os.access(folder / name, os.R_OK)]
    if len(found) > 1:
        raise UsageError(f"There is no {bundle}. Give one of: {', '.join(map(str, found))}.")
    if found:
        note(f"There is no {bundle}, so this is {found[0]}.")
    return found[0] if found else bundle


def _as_json(outcome: "Replay") -> dict[str, object]:
    return {
        "reproduced": outcome.reproduced,
        "recordedVerdict": outcome.recorded,
        "divergence": outcome.divergence,
        **outcome.result.to_json(),
    }


def _story(outcome: "Replay") -> list[str]:
    def line(number: int, step: "Step") -> str:
        mark = "*" if step.seq in outcome.result.evidence else " "
        return f"{mark}{number:>3}. {step.at_ms / 1000:5.1f} s  {_VOICES[step.kind]} {step.text}"

    steps = [line(number, step) for number, step in enumerate(outcome.result.timeline, start=1)]
    return [*steps, "(* marks the evidence for the verdict.)"]


def _summary(scenario_id: str, outcome: "Replay") -> list[str]:
    result = outcome.result
    same = "Reproduced" if outcome.reproduced else f"Not reproduced (it was {outcome.recorded})"
    lines = [
        f"{same}: {scenario_id} trial {result.trial_index} is {result.verdict}.",
        result.reason,
    ]
    if outcome.divergence:
        lines.append(f"Diverged: {outcome.divergence}")
    return [*lines, *([f"Fix: {result.fix}"] if result.fix else [])]
