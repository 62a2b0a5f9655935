"""From a tool call to the command that it stands for, or to a refusal."""

import os
import shlex
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gate.control.assistant.consent import ALLOW_TARGET, YES, Need, Owner, refusal
from gate.control.assistant.tools import AGENT, Argument, Tool
from gate.core.errors import ChaoslineError, UsageError
from gate.core.record import JsonObject
from gate.core.setting import as_text
from gate.scenario.filters import split
from gate.scenario.folders import PROJECT_FOLDER, files_in
from gate.scenario.model import Scenario
from gate.scenario.names import USUAL_SCENARIO
from gate.scenario.select import select_scenarios
from gate.settings import read_value, spelled_for


@dataclass(frozen=True)
class Request:
    words: list[str]
    """What follows `chaosline`."""
    given: JsonObject
    """The checked arguments, with their defaults: a switch, or else a list of words."""


@spelled_for("assistant")
def prepare(tool: Tool, arguments: JsonObject, owner: Owner) -> Request:
    """The project is the working directory. Raises `UsageError` for all that must not run."""
    named = {name.replace("_", "-"): value for name, value in arguments.items()}
    needs = [
        Need(consent, f"The call sets `{consent}`")
        for consent in (YES, ALLOW_TARGET)
        if any(value for name, value in arguments.items() if name.replace("_", "-") == consent)
    ]
    given = _checked(tool, {k: v for k, v in named.items() if k not in (YES, ALLOW_TARGET)})
    if tool.starts_agent:
        given["command"] = given.get("command") or owner.agent
        needs += owner.needs(given["command"], _scenarios(tool, given, owner))
    needs += [
        Need(each.assistant, f"The call sets `{each.name}`")
        for each in tool.arguments
        if each.assistant != "free" and given.get(each.name)
    ]
    consents = sorted({f"--{need.argument}" for need in needs if tool.command == ("run",)})
    if lacking := owner.lacking(needs):
        raise refusal(lacking, shlex.join(["chaosline", *_words(tool, given, consents)]))
    if tool.command == ("run",):
        given = _run_defaults(given) | given
    return Request(_words(tool, given, [*consents, "--output", "json"]), given)


def _checked(tool: Tool, named: JsonObject) -> JsonObject:
    known = {argument.name: argument for argument in tool.arguments}
    if unknown := sorted(named.keys() - known):
        takes = ", ".join(known) or "none"
        raise UsageError(f"{tool.name} has no argument {unknown[0][:100]!r}. It takes: {takes}.")
    given = {k: _value(known[k], v) for k, v in named.items() if v not in (None, "", [], {})}
    for argument in tool.arguments:
        if argument.required and argument.name not in given:
            raise UsageError(f"{tool.name} needs `{argument.name}`. {argument.help}")
        for value in given.get(argument.name, ()) if argument.is_path else ():
            for path in _reached(tool, argument.name, value):
                _stay_inside(argument.name, path)
    if "beside" in known and "beside" not in given:
        _stay_inside("beside", PROJECT_FOLDER)
    return given


def _value(argument: Argument, value: Any) -> Any:
    if argument is AGENT:
        if not (
            isinstance(value, list) and all(isinstance(w, str) and "\0" not in w for w in value)
        ):
            raise UsageError('`command` must be a list of words, such as ["python", "agent.py"].')
        return (_word(argument, value[0]), *value[1:])
    if argument.name == "labels" and isinstance(value, dict):
        value = ",".join(f"{name}={text}" for name, text in value.items())
    read = read_value(argument, value)
    if argument.type is bool:
        return read != bool(argument.default)
    return [_word(argument, as_text(one)) for one in (read if argument.repeatable else [read])]


def _word(argument: Argument, text: str) -> str:
    if text.lstrip().startswith("-"):
        raise UsageError(f"`{argument.name}` cannot start with `-`, which would make it a flag.")
    if not (text if argument.is_path else text.replace("\n", " ")).isprintable():
        raise UsageError(f"`{argument.name}` cannot hold a control character.")
    return text


def _reached(tool: Tool, name: str, value: str) -> list[str]:
    """The paths that the command would read or write for one argument."""
    if tool.starts_agent and name in ("scenario", "file"):
        return [value, *split([value])]
    if not os.path.isdir(value) or not _is_inside(value):  # noqa: PTH112 - it takes any name
        return [value]
    if tool.command == ("validate",):
        return [str(path) for path in files_in(Path(value))]
    return [f"{value}/report.json", f"{value}/repro"]


def _is_inside(path: str) -> bool:
    return not path.startswith("~") and Path(os.path.realpath(path)).is_relative_to(Path.cwd())


def _stay_inside(name: str, path: str) -> None:
    if not _is_inside(path):
        raise UsageError(
            f"Refused: `{name}` leads to {path}, which is outside the project. "
            f"Give a path within {Path.cwd()}."
        )


def _scenarios(tool: Tool, given: JsonObject, owner: Owner) -> Sequence[Scenario]:
    """What the command would load, overrides and parents included. It may narrow `given`."""
    ids = [*given.get("scenario", ()), *given.get("file", ())]
    tags, worlds = given.get("tag", ()), given.get("world", ())
    if "task" in given:
        return []  # The command finds a task's servers, and checks them before it starts any.
    selected = ids or tags or worlds
    if not (selected or (tool.command == ("doctor",) and given["command"])):
        return []
    try:
        found = select_scenarios(ids=ids, tags=tags, worlds=worlds)
        if not selected and owner.lacking(owner.needs((), found)):
            # Left to choose, the doctor could take a scenario that the owner has not agreed to.
            given["file"] = [USUAL_SCENARIO]
            return select_scenarios(ids=[USUAL_SCENARIO])
    except ChaoslineError:
        # The command loads them in the same way, and says what is wrong before it starts any.
        return []
    return found


def _run_defaults(given: JsonObject) -> JsonObject:
    """An assistant needs a report to go on from, and a page to show its owner."""
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    chose = "web" in given or "live" in given or given.get("no-live")
    page = {} if chose else {"live": True, "no-open": True}
    return {"out": [f".chaosline/reports/{stamp}"], **page}


def _words(tool: Tool, given: JsonObject, flags: Sequence[str]) -> list[str]:
    words = list(tool.command)
    for argument in tool.arguments:
        value = given.get(argument.name)
        flag = argument.flag if argument.given_as is None else argument.given_as
        if value is True:
            words.append(flag)
        elif value and argument is not AGENT:
            words += [word for one in value for word in (flag, one) if word]
    agent = given.get("command")
    return [*words, *flags, *(("--", *agent) if agent else ())]
