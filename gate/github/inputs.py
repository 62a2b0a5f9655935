"""The step's `with:` block, checked before anything starts."""
# ruff: noqa: RUF009 - `setting` makes a field

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NoReturn

from gate.core.errors import UsageError
from gate.core.setting import Setting, declared, setting
from gate.github.command import ASSIGNMENT, split_command
from gate.github.event import Event
from gate.report.check import FailOn
from gate.settings import RunSettings, read_values

STATE = ".chaosline"
"""The one folder of the workspace that the Action writes to."""
_BASE_KINDS = ("auto", "artifact", "run", "none")
RUNNER_SECRETS = (
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "INPUT_GITHUB-TOKEN",
    "INPUT_GITHUB_TOKEN",
)

_BRANCH = re.compile(r"\w[\w-]*([./][\w-]+)*", re.ASCII)


@dataclass(frozen=True, repr=False)
class Inputs:
    """The inputs that only the Action has. The rest are those of `RunSettings`."""

    command: str = setting(
        "", "Starts the agent. It is split like a shell line, and run without a shell."
    )
    working_directory: str = setting(".", "The agent's folder.")
    base: str = setting(
        "auto", "What to compare with: `auto`, `artifact`, `run`, `none` or a report's path."
    )
    fail_on: FailOn = setting(
        "findings", "Fail on any failing scenario, or only on one that is worse than the base."
    )
    comment: bool = setting(True, "Whether to comment on the pull request.")
    badge_branch: str | None = setting(
        None, "Commit the badges here, on each push to the default branch."
    )
    name: str = setting(
        "", "Tells uses apart. Each has its own comment, artifact, base and badges."
    )
    mode: Literal["run", "merge", "comment"] = setting(
        "run",
        "Test the agent, join this run's shards, or post a finished run's result.",
        unset="run",
    )
    reports: tuple[str, ...] = setting(
        (), "For `merge`: a pattern for the shards' reports.", unset="this run's artifacts"
    )
    github_token: str = setting(
        "", "For the base's report, the comment and the badge branch.", unset="the job's"
    )

    @property
    def base_path(self) -> Path | None:
        """The report's file or folder, when `base` names one."""
        return None if self.base in _BASE_KINDS else Path(self.base)

    @property
    def base_is_commit(self) -> bool:
        return self.base != "none" and self.base_path is None


def raw_input(env: Mapping[str, str], name: str) -> str:
    """The runner keeps an input's hyphens. A shell cannot, so underscores work too."""
    key = f"INPUT_{name.upper()}"
    return (env.get(key) or env.get(key.replace("-", "_")) or "").strip()


def read_inputs(env: Mapping[str, str], event: Event) -> Inputs:
    """What every mode needs. Raises `UsageError`, as the other readers here do."""
    given = _given(env, Inputs)
    if event.name == "workflow_run" and "command" not in given:
        given.setdefault("mode", "comment")
    inputs = Inputs(**read_values(Inputs, given))
    _check_badge_branch(inputs.badge_branch, event)
    base = _base(inputs.base, event.workspace)
    return replace(inputs, name=" ".join(inputs.name.split()), base=base)


def usable_inputs(env: Mapping[str, str], event: Event) -> Inputs:
    """`read_inputs` with the default in place of each bad value: enough to report that value."""
    usable: dict[str, str] = {}
    for key in (key for key in env if key.startswith("INPUT_")):
        with suppress(UsageError):
            read_inputs({key: env[key]}, event)
            usable[key] = env[key]
    return read_inputs(usable, event)


def read_settings(env: Mapping[str, str], event: Event) -> RunSettings:
    inputs = read_inputs(env, event)
    folder = _inside(event.workspace, "working-directory", inputs.working_directory)
    if not folder.is_dir():
        _refuse("working-directory", inputs.working_directory, "a folder that exists")
    assignments, command = split_command(inputs.command, folder)
    given = _given(env, RunSettings)
    given["pass_env"] = _passed_names(given.get("pass_env", ())) + assignments
    # Files are named relative to the agent's folder, so that the base side finds its own.
    given["scenarios"] = [
        os.path.relpath(name, folder) if name[0] == "/" else name
        for name in given.get("scenarios", ())
    ]
    for each in declared(RunSettings):
        if each.type is Path and each.attribute in given:
            given[each.attribute] = _path(each, given[each.attribute], event.workspace, folder)
    return RunSettings.of(
        command,
        workspace=folder,
        state_dir=Path(STATE) if Path.cwd() == event.workspace else event.workspace / STATE,
        isolation="docker",
        commit=event.sha or None,
        **given,
    )


def _given(env: Mapping[str, str], holder: type) -> dict[str, Any]:
    """The inputs that `holder` declares and the step gives, by attribute."""
    texts = {each: raw_input(env, each.name) for each in declared(holder) if each.action}
    return {
        each.attribute: _list(each.name, text) if each.repeatable else text
        for each, text in texts.items()
        if text
    }


def _list(name: str, text: str) -> list[str]:
    """One value on each line. Commas and spaces also part names, but a path keeps its spaces."""
    items = text.splitlines()
    if name in ("scenario", "tag", "world", "reports"):
        items = []
        for part in re.split(r"[,\r\n]", text):
            is_path = name == "reports" or part.strip().endswith((".yaml", ".yml"))
            items += re.split(r"(?<=\.yaml|.\.yml|\.json)\s+", part) if is_path else part.split()
    return [item.strip() for item in items if item.strip()]


def _passed_names(lines: list[str]) -> tuple[str, ...]:
    entries: list[str] = []
    for line in lines:
        entries += [line] if ASSIGNMENT.match(line) else line.replace(",", " ").split()
    for entry in entries:
        name = entry.partition("=")[0]
        if name.upper() in RUNNER_SECRETS:
            raise UsageError(f"The input `env` names {name}, which an agent may never have.")
        if not ASSIGNMENT.fullmatch(f"{name}="):
            # The entry is not quoted, as it may be a secret that was pasted in place of its name.
            raise UsageError(
                "The input `env` takes names, or one NAME=VALUE on each line. "
                "Set the values in the step's own `env:` block."
            )
    return tuple(entries)


def _path(setting: Setting, text: str, workspace: Path, folder: Path) -> Path:
    path = folder / text if (folder / text).exists() else workspace / text
    if not path.exists():
        wanted = f"a {setting.exists} in the working directory or the repository"
        _refuse(setting.name, text, wanted)
    return _inside(workspace, setting.name, str(path))


def _base(text: str, workspace: Path) -> str:
    """One of `_BASE_KINDS`, or the absolute path of a report's file or folder."""
    if text.lower() in _BASE_KINDS:
        return text.lower()
    path = workspace / text
    # A path that is missing is a normal state, such as an empty cache. A bare word is a slip.
    if not (path.exists() or "/" in text or "." in text):
        _refuse("base", text, f"{', '.join(_BASE_KINDS)} or the path of a report")
    return str(path)


def _check_badge_branch(text: str | None, event: Event) -> None:
    if text and not _BRANCH.fullmatch(text):
        _refuse("badge-branch", text, "a branch name such as `badges`")
    if text and text == event.default_branch:
        _refuse("badge-branch", text, "a branch of its own, apart from the default one")


def _inside(workspace: Path, name: str, text: str) -> Path:
    path = (workspace / text).resolve()
    if not path.is_relative_to(workspace):
        _refuse(name, text, "inside the workspace")
    return path


def _refuse(name: str, value: str, wanted: str) -> NoReturn:
    raise UsageError(f"The input `{name}` must be {wanted}, not {value!r}.")
