"""`chaosline benchmark`."""

import re
import time

import typer

from gate.cli.common import Format, Output, note
from gate.cli.options import Given, takes_settings
from gate.core.errors import HarnessError, UsageError
from gate.core.setting import split_words
from gate.settings import RunSettings

# `--agent NAME COMMAND...` takes any number of words, which no option can, so it is read by hand.
CONTEXT_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}
_EXAMPLE = "--agent naive python naive.py --agent fixed python fixed.py"


@takes_settings("benchmark", trials=2)
def benchmark(context: typer.Context, given: Given, output: Output = Format.TEXT) -> None:
    """Compare agents on the same scenarios and seeds, by default those tagged smoke.

    Give each as `--agent NAME COMMAND...`. Quote a command that has a flag of this command's.
    """
    from gate.api.progress import Progress
    from gate.api.run import run_scenarios
    from gate.api.select import selected
    from gate.report.benchmark import build_benchmark, entries_of, table, write_benchmark

    commands = _agents(context.args)
    agents = {name: RunSettings.of(command, **given) for name, command in commands.items()}
    shared = next(iter(agents.values()))
    scenarios = selected(shared)
    folder = shared.report_dir or shared.state_dir / "benchmark" / str(time.time_ns() // 10**6)
    entries, spent_usd = [], 0.0
    for name, settings in agents.items():
        note(f"Running {name}.")
        report = run_scenarios(
            scenarios,
            settings.after_spending(spent_usd),
            report_dir=folder / name,
            observer=Progress(note),
        )
        spent_usd += report.run.charged_usd
        if report.run.stopped:
            raise HarnessError(f"{report.run.stopped} The reports so far are in {folder}.")
        entries += entries_of(name, report)
    result = build_benchmark(entries)
    write_benchmark(result, folder)
    note(f"Saved in {folder}.")
    output.show(table(result), json=result.to_json())


def _agents(words: list[str]) -> dict[str, tuple[str, ...]]:
    if not words:
        raise UsageError(f"No agent is given. Name each one, as in: {_EXAMPLE}")
    if words[0] != "--agent":
        raise UsageError(f"No such option: {words[0]}. Agents are given as in: {_EXAMPLE}")
    starts = [index for index, word in enumerate(words) if word == "--agent"]
    agents: dict[str, tuple[str, ...]] = {}
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        name, *command = words[start + 1 : end] or [""]
        if not re.fullmatch(r"\w[\w. -]*", name) or not command or name in agents:
            raise UsageError(
                f"--agent {name!r} needs a plain name of its own and then a command: {_EXAMPLE}"
            )
        agents[name] = split_words(command[0]) if len(command) == 1 else tuple(command)
    return agents
