"""The step's `with:` block, checked before anything starts."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, cast, get_args

from gate.core.errors import UsageError
from gate.github.buildkit import refuse_buildkit
from gate.github.command import ASSIGNMENT, split_command
from gate.github.event import Event
from gate.github.wording import name_inputs
from gate.report.check import FailOn
from gate.settings import RunSettings, parse_shard

STATE = ".chaosline"
"""The one folder of the workspace that the Action writes to."""
BASE_KINDS = ("auto", "artifact", "run", "none")
RUNNER_SECRETS = (
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "INPUT_GITHUB-TOKEN",
    "INPUT_GITHUB_TOKEN",
)

_BRANCH = re.compile(r"\w[\w-]*([./][\w-]+)*", re.ASCII)


@dataclass(frozen=True)
class Selection:
    ids: tuple[str, ...]
    tags: tuple[str, ...]
    worlds: tuple[str, ...]


@dataclass(frozen=True)
class Inputs:
    mode: str
    """`run`, `merge` or `comment`."""
    name: str
    base: str | Path
    """One of `BASE_KINDS`, or a report's file or folder."""
    fail_on: FailOn
    comment: bool
    badge_branch: str | None
    reports: tuple[str, ...]
    """Patterns for the shards' reports, where they are not to be fetched."""


def raw_input(env: Mapping[str, str], name: str) -> str:
    """The runner keeps an input's hyphens. A shell cannot, so underscores work too."""
    key = f"INPUT_{name.upper()}"
    return (env.get(key) or env.get(key.replace("-", "_")) or "").strip()


def read_inputs(env: Mapping[str, str], event: Event) -> Inputs:
    """What every mode needs. Raises `UsageError`, as the other readers here do."""
    only_comments = event.name == "workflow_run" and not raw_input(env, "command")
    modes = ("comment", "run", "merge") if only_comments else ("run", "merge", "comment")
    return Inputs(
        mode=_choice(env, "mode", *modes),
        name=" ".join(raw_input(env, "name").split()),
        base=_base(raw_input(env, "base") or "auto", event.workspace),
        fail_on=cast(FailOn, _choice(env, "fail-on", *get_args(FailOn))),
        comment=_choice(env, "comment", "true", "false") == "true",
        badge_branch=_badge_branch(raw_input(env, "badge-branch"), event),
        reports=_list(env, "reports"),
    )


def usable_inputs(env: Mapping[str, str], event: Event) -> Inputs:
    """`read_inputs` with the default in place of each bad value: enough to report that value."""
    usable: dict[str, str] = {}
    for key in (key for key in env if key.startswith("INPUT_")):
        with suppress(UsageError):
            read_inputs({key: env[key]}, event)
            usable[key] = env[key]
    return read_inputs(usable, event)


def read_selection(env: Mapping[str, str], folder: Path) -> Selection:
    """Files are named relative to `folder`, so that the base side finds its own."""
    ids, tags, worlds = (_list(env, name) for name in ("scenario", "tag", "world"))
    ids = tuple(os.path.relpath(name, folder) if name[0] == "/" else name for name in ids)
    return Selection(ids, tags if ids or tags or worlds else ("smoke",), worlds)


def read_settings(env: Mapping[str, str], event: Event) -> RunSettings:
    folder = _inside(event.workspace, "working-directory", raw_input(env, "working-directory"))
    if not folder.is_dir():
        _refuse("working-directory", raw_input(env, "working-directory"), "a folder that exists")
    shard, trials, jobs = raw_input(env, "shard"), _count(env, "trials"), _count(env, "jobs")
    pass_rate, budget_usd = _number(env, "pass-rate"), _number(env, "budget-usd")
    mcp_config = _choice(env, "mcp-config", "file", "inline")
    assignments, command = split_command(raw_input(env, "command"), folder)
    try:
        return RunSettings(
            command=command,
            workspace=folder,
            state_dir=Path(STATE) if Path.cwd() == event.workspace else event.workspace / STATE,
            isolation="docker",
            image=raw_input(env, "image") or None,
            dockerfile=_dockerfile(raw_input(env, "dockerfile"), event.workspace, folder),
            pass_env=_passed_names(raw_input(env, "env")) + assignments,
            mcp_config="inline" if mcp_config == "inline" else "file",
            trials=trials,
            pass_rate=RunSettings.pass_rate if pass_rate is None else pass_rate,
            shard=parse_shard(shard) if shard else None,
            budget_usd=RunSettings.budget_usd if budget_usd is None else budget_usd,
            total_budget_usd=_number(env, "total-budget-usd"),
            commit=event.sha or None,
            jobs=jobs,
        )
    except UsageError as error:
        raise UsageError(name_inputs(str(error))) from error


def _passed_names(text: str) -> tuple[str, ...]:
    entries: list[str] = []
    for line in map(str.strip, text.splitlines()):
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


def _dockerfile(text: str, workspace: Path, folder: Path) -> Path | None:
    if not text:
        return None
    path = folder / text if (folder / text).is_file() else workspace / text
    if not path.is_file():
        _refuse("dockerfile", text, "a file in the working directory or the repository")
    path = _inside(workspace, "dockerfile", str(path))
    refuse_buildkit(path, text)
    return path


def _base(text: str, workspace: Path) -> str | Path:
    if text.lower() in BASE_KINDS:
        return text.lower()
    path = workspace / text
    # A path that is missing is a normal state, such as an empty cache. A bare word is a slip.
    if not (path.exists() or "/" in text or "." in text):
        _refuse("base", text, f"{', '.join(BASE_KINDS)} or the path of a report")
    return path


def _badge_branch(text: str, event: Event) -> str | None:
    if text and not _BRANCH.fullmatch(text):
        _refuse("badge-branch", text, "a branch name such as `badges`")
    if text and text == event.default_branch:
        _refuse("badge-branch", text, "a branch of its own, apart from the default one")
    return text or None


def _inside(workspace: Path, name: str, text: str) -> Path:
    path = (workspace / text).resolve()
    if not path.is_relative_to(workspace):
        _refuse(name, text, "inside the workspace")
    return path


def _list(env: Mapping[str, str], name: str) -> tuple[str, ...]:
    """Commas, lines and spaces all separate, except that a path keeps its spaces."""
    items: list[str] = []
    for part in re.split(r"[,\r\n]", raw_input(env, name)):
        is_path = name == "reports" or part.strip().endswith((".yaml", ".yml"))
        items += re.split(r"(?<=\.yaml|.\.yml|\.json)\s+", part) if is_path else part.split()
    return tuple(item.strip() for item in items if item.strip())


def _choice(env: Mapping[str, str], name: str, *choices: str) -> str:
    """The first choice is the default."""
    text = raw_input(env, name)
    if text and text.lower() not in choices:
        _refuse(name, text, " or ".join(f"`{choice}`" for choice in choices))
    return text.lower() or choices[0]


def _count(env: Mapping[str, str], name: str) -> int | None:
    text = raw_input(env, name)
    if text and not re.fullmatch(r"-?[0-9]{1,9}", text):
        _refuse(name, text, "a whole number")
    return int(text) if text else None


def _number(env: Mapping[str, str], name: str) -> float | None:
    text = raw_input(env, name)
    try:
        return float(text) if text else None
    except ValueError:
        _refuse(name, text, "a number such as 0.8")


def _refuse(name: str, value: str, wanted: str) -> NoReturn:
    raise UsageError(f"The input `{name}` must be {wanted}, not {value!r}.")
