"""Turns a file's fault entries into a schedule, and checks that each of them can fire."""

from typing import Any

from pydantic import ValidationError

from gate.core.calls import host_of
from gate.core.errors import UsageError
from gate.core.record import JsonObject
from gate.faults.base import Fault, ModelFault, ToolFault
from gate.faults.catalog import FAULTS
from gate.faults.schedule import MODEL_TARGET, FaultEntry
from gate.faults.when import arguments_read, parse
from gate.scenario.fields import Fields, Reader
from gate.scenario.problems import Problems, quoted, spelled, suggest
from gate.worlds.simulated.service import Tool

Toolset = dict[str, Tool] | None
"""The tools of a simulated world; None when only a running server could say."""


def check_tool(name: str, tools: Toolset, line: int, problems: Problems) -> bool:
    if tools is None or name in tools or host_of(name):
        return True
    problems.error(line, f"this world has no tool {quoted(name)}. {suggest(name, tools)}")
    return False


def read_fault(
    given: Fields, scenario: Fields, tools: Toolset, problems: Problems
) -> FaultEntry | None:
    """None when the entry has an error. `scenario` holds the main tool."""
    before = len(problems.errors)
    fault = _fault(given, problems)
    params = _params(fault, given, problems) if fault else {}
    target = _target(fault, given, scenario, tools, problems)
    when = _when(given, problems)
    if given.get("after_tool", "*") != "*":
        check_tool(given["after_tool"], tools, given.line("after_tool"), problems)
    if fault is None or target is None:
        return None
    entry = FaultEntry(
        **{**given, "kind": fault.kind, "target": target, "when": when, "params": params}
    )
    check_aim(entry, tools, given.line("target"), problems)
    if when is not None:
        _check_condition(entry, when, tools, given.line("when"), problems)
    return entry if len(problems.errors) == before else None


def check_aim(entry: FaultEntry, tools: Toolset, line: int, problems: Problems) -> None:
    """Report an entry that no tool of a simulated world could set off."""
    fault = FAULTS[entry.kind]
    if tools is None or issubclass(fault, ModelFault) or host_of(entry.target):
        return
    if "toolName" in entry.params and entry.params["toolName"] != "*":
        check_tool(entry.params["toolName"], tools, line, problems)
    if entry.target != "*" and not check_tool(entry.target, tools, line, problems):
        return
    if not issubclass(fault, ToolFault) or fault.aims_at == "any" or _edits_listing(fault):
        return
    reads = fault.aims_at == "reads"
    fitting = [name for name, tool in tools.items() if tool.traits.read_only == reads]
    if not fitting:
        problems.error(line, f"{entry.kind} hits only {fault.aims_at}, and this world has none.")
    elif entry.target not in ("*", *fitting):
        message = f"{entry.kind} hits only {fault.aims_at}, so never {entry.target!r}."
        problems.error(line, f"{message} Aim it at one of: {', '.join(fitting)}.")


def never_fires(entry: FaultEntry, earlier: list[FaultEntry], max_calls: int) -> str | None:
    """Why an entry that is valid alone cannot fire where it stands."""
    fault = FAULTS[entry.kind]
    if entry.probability == 0:
        return "its probability is 0"
    if not issubclass(fault, ToolFault) or _edits_listing(fault):
        return None
    if (entry.on_call or 0) > max_calls:
        return f"a trial ends after {max_calls} tool calls"
    for other in earlier:
        if (
            getattr(other.fault, "aims_at", None) in ("any", fault.aims_at)
            and other.target in ("*", entry.target)
            and other.on_call in (None, entry.on_call)
            and other.after_tool == entry.after_tool
            and other.when in (None, entry.when)
            and other.probability in (None, 1)
        ):
            return f"the {other.kind} above it takes the same calls; give each its own on_call"
    return None


def _edits_listing(fault: type[Fault]) -> bool:
    return issubclass(fault, ToolFault) and fault.edit_listing is not ToolFault.edit_listing


def _fault(given: Fields, problems: Problems) -> type[Fault] | None:
    if "kind" not in given:
        return None
    if kind := spelled(given["kind"], FAULTS):
        return FAULTS[kind]
    message = f"unknown fault kind {quoted(given['kind'])}. {suggest(given['kind'], FAULTS)}"
    problems.error(given.line("kind"), message)
    return None


def _params(fault: type[Fault], given: Fields, problems: Problems) -> JsonObject:
    if "params" not in given:
        return {}
    values = Reader(problems).section(fault, given.nodes["params"], f"the params of {fault.kind}")
    params = {fault.model_fields[name].alias or name: value for name, value in values.items()}
    try:
        fault.model_validate(params)
    except ValidationError as error:
        for detail in error.errors():
            problems.error(values.start, f"the params of {fault.kind}: {detail['msg']}.")
    return params


def _target(
    fault: type[Fault] | None, given: Fields, scenario: Fields, tools: Toolset, problems: Problems
) -> str | None:
    target: str | None = given.get("target")
    line = given.line("target")
    if fault is None:
        if target not in (None, "*", MODEL_TARGET):
            check_tool(str(target), tools, line, problems)
        return None
    if issubclass(fault, ModelFault):
        if target not in (None, "*", MODEL_TARGET):
            message = f"{fault.kind} hits the model, not a tool."
            problems.error(
                line, f"{message} To fire after that tool, write `after_tool: {target}`."
            )
        return MODEL_TARGET
    if given.attempted("target"):
        return target
    if "tool" in scenario or scenario.attempted("tool"):
        return scenario.get("tool")
    if _edits_listing(fault):
        return "*"
    message = "this fault is aimed at no tool. Give it a `target`, or the scenario a `tool`."
    problems.error(line, f"{message} {suggest('', tools)}" if tools else message)
    return None


def _when(given: Fields, problems: Problems) -> str | JsonObject | None:
    when: Any = given.get("when")
    if isinstance(when, Fields):
        tests = {key: when[key] for key in ("equals", "contains") if key in when}
        return {"argPath": when["arg_path"], **tests} if "arg_path" in when else None
    if when is None:
        return None
    try:
        parse(when)
    except UsageError as error:
        message = f"cannot read the condition {quoted(when)}: {error}."
        problems.error(given.line("when"), f"{message} An example: request.amount_cents > 1000")
        return None
    return str(when)


def _check_condition(
    entry: FaultEntry, when: str | JsonObject, tools: Toolset, line: int, problems: Problems
) -> None:
    if entry.target == MODEL_TARGET and issubclass(FAULTS[entry.kind], ModelFault):
        problems.error(line, "`when` tests a tool's arguments. For a model fault use `after_tool`.")
        return
    hit = [tool for name, tool in (tools or {}).items() if entry.target in ("*", name)]
    known = [name for tool in hit for name in tool.takes["properties"]]
    for name in arguments_read(when) if hit else ():
        if name not in known:
            message = f"{entry.target} takes no argument {quoted(name)}."
            problems.warn(line, f"{message} {suggest(name, known)}")
