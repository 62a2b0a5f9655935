"""The shell command that shows a trial again."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from gate.core.results import TrialResult, bundle_name
from gate.report.flags import replay_flags, run_flags
from gate.report.model import RunReport, ScenarioReport, is_finding


def replay_command(
    run: RunReport,
    scenario: ScenarioReport,
    trial: TrialResult | None,
    folder: Path | None = Path(),
) -> str:
    """A shell line that shows `trial` again: from its bundle, or by a new run when it has none.

    The bundle is the one in the report folder `folder`, or with None the one that the run left.
    """
    if trial and has_bundle(trial):
        name = bundle_name(scenario.scenario_id, trial.trial_index)
        left = trial.repro_bundle_path or f".chaosline/{name}"
        words = ["replay", "--bundle", str(folder / name) if folder else left, *replay_flags(run)]
    else:
        words = ["run", *run_flags(run, scenario)]
    agent = ["--", *run.agent_command] if run.agent_command else []
    line = _shell_line(["chaosline", *words, *agent])
    # A command that is cut short could do something else, so the agent's part goes whole.
    return line if len(line) <= 2000 else f"{_shell_line(['chaosline', *words])} -- YOUR_AGENT"


def has_bundle(trial: TrialResult) -> bool:
    found = trial.verdict.critical if trial.trial_index >= 0 else is_finding(trial)
    return found or trial.repro_bundle_path is not None


def _shell_line(words: Iterable[str]) -> str:
    return " ".join(shell_word(word[:2001]) for word in words)


def shell_word(word: str) -> str:
    """One shell word, on one line, with no workflow command or HTML comment in it."""
    if word.isprintable() and "##[" not in word and "<!--" not in word:
        return shlex.quote(word)
    escaped = "".join(
        char
        if char.isprintable() and char not in "\\'#<"
        else "".join(f"\\x{byte:02x}" for byte in char.encode(errors="replace"))
        for char in word
    )
    return f"$'{escaped}'"
