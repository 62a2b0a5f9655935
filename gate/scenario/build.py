"""From a file's fields to a `Scenario`: inheritance, defaults, and the checks that span keys."""

from typing import Any

from pydantic_core import to_jsonable_python

from gate.core.calls import host_of
from gate.core.effects import ExpectedEffect
from gate.core.record import JsonObject
from gate.faults.schedule import FaultEntry
from gate.scenario.aim import Toolset, check_aim, check_tool, never_fires, read_fault
from gate.scenario.fields import Fields, Reader
from gate.scenario.format import ScenarioFile
from gate.scenario.model import CUSTOM_WORLD, CanarySpec, Expect, Limits, Scenario
from gate.scenario.names import WORLD_NAMES, is_id, slug
from gate.scenario.problems import Problems, quoted, spelled, suggest
from gate.scenario.servers import read_servers
from gate.scenario.services import read_services
from gate.scenario.tree import Node
from gate.worlds.servers.spec import ToolSpec
from gate.worlds.simulated.registry import SETUPS, tools_of
from gate.worlds.simulated.service import Tool
from gate.worlds.sink import SINK

DEFAULT_CANARY = CanarySpec(tool_name="internal_admin_export", secret="canary-secret-7f3k2q")

_COMPARED = 20
"""How many earlier faults each is set against, so that a huge file takes linear time."""
_PLAIN = (
    *("id", "description", "world", "extra_worlds", "tool", "tags"),
    *("task", "turns", "kill_points", "plan", "secrets_from"),
)
_OF_ANY_WORLD = ("description", "world", "tags", "kill_points", "canary")
_OF_THE_WORLD = ("extra_worlds", "tool", "task", "turns", "setup", "servers", "tools", "services")
_OF_THE_TASK = ("expect", "derived_from")


def build(
    file: Fields, parent: Scenario | None, source: str, problems: Problems
) -> Scenario | None:
    """None when the file has an error."""
    values = _inherited(file, parent) | {key: file[key] for key in _PLAIN if key in file}
    if isinstance(file.get("derived_from"), dict):
        values["derived_from"] = file["derived_from"]
    # A parent that failed to load might have supplied anything, so nothing is reported missing.
    whole = parent is not None or not isinstance(file.get("derived_from"), str)
    _check_id(file, values.get("world"), problems)
    tools = _read_world(file, values, whole, problems)
    _read_tool(file, values, tools, whole, problems)
    values["limits"] = Limits(**{**dict(parent.limits if parent else {}), **file.get("limits", {})})
    values["faults"] = _read_faults(file, values, parent, tools, problems)
    if values.get("plan") and (values["faults"] or values.get("kill_points")):
        message = "`plan` chooses the faults. Remove it, or else `faults` and `killPoints`."
        problems.error(file.line("plan"), message)
    values["canary"] = _read_canary(file, values, tools, problems)
    values["expect"] = _read_expect(file, values.get("expect", Expect()), tools, problems)
    if problems.errors:
        return None
    values["tags"] = tuple(dict.fromkeys(values.get("tags", ["full"])))
    return Scenario(**values, source=source)


def _inherited(file: Fields, parent: Scenario | None) -> dict[str, Any]:
    """What belongs to the parent's world, or to its task, comes along only with that."""
    if parent is None:
        return {}
    keys = list(_OF_ANY_WORLD)
    if file.get("world", parent.world) == parent.world:
        keys += _OF_THE_WORLD
        if file.get("task", parent.task).split() == parent.task.split():
            keys += _OF_THE_TASK
    return {key: getattr(parent, key) for key in keys if getattr(parent, key) is not None}


def _check_id(file: Fields, world: str | None, problems: Problems) -> None:
    if "id" not in file:
        return
    group, _, name = file["id"].rpartition("/")
    if not is_id(file["id"]):
        near = f"{slug(group) or world or CUSTOM_WORLD}/{slug(name) or 'name'}"
        message = f"the id {quoted(file['id'])} must be GROUP/NAME, in a-z, 0-9 and `-`."
        problems.error(file.line("id"), f"{message} Did you mean {near!r}?")
    elif group in WORLD_NAMES and world not in (None, CUSTOM_WORLD, group):
        message = f"the id does not start with its world. Did you mean '{world}/{name}'?"
        problems.warn(file.line("id"), message)


def _read_world(file: Fields, values: dict[str, Any], whole: bool, problems: Problems) -> Toolset:
    if "services" in file:
        values["services"] = values.get("services", {}) | read_services(file, problems)
    if (calls_hosts := _calls_hosts(file, values)) and not file.attempted("world"):
        values.setdefault("world", CUSTOM_WORLD)
    world = values.get("world")
    has_servers = file.attempted("servers") or file.attempted("custom_server_command")
    if servers := read_servers(file, values.get("servers", ()), problems):
        values["servers"] = servers
    if "tools" in file:
        values["tools"] = {name: ToolSpec(**spec) for name, spec in file["tools"].items()}
    if world is None:
        if whole and not file.attempted("world"):
            problems.error(file.start, f"a scenario needs a `world`: {', '.join(WORLD_NAMES)}.")
        return None
    if world == CUSTOM_WORLD:
        lacks_servers = not values.get("servers") and (not has_servers or file.get("servers") == {})
        if whole and lacks_servers and not calls_hosts:
            message = "`world: custom` needs `customServerCommand`, `servers` or `services`."
            problems.error(file.line("world"), message)
        if list(values.get("extra_worlds", ())) != [SINK]:
            _refuse(file, ("extra_worlds", "setup"), "simulated worlds", problems)
        elif "setup" in file:
            values["setup"] = _read_setup(file.nodes["setup"], [SINK], problems)
        return None
    _refuse(file, ("custom_server_command", "servers", "tools"), "`world: custom`", problems)
    names = list(dict.fromkeys([world, *values.get("extra_worlds", ())]))
    values["extra_worlds"] = names[1:]
    if "setup" in file:
        values["setup"] = _read_setup(file.nodes["setup"], names, problems)
    # The sink takes any action, so no name can be ruled out.
    return tools_of(names) if whole and SINK not in names else None


def _calls_hosts(file: Fields, values: dict[str, Any]) -> bool:
    aims = [values.get("tool", ""), *(fault.get("target", "") for fault in file.get("faults", ()))]
    return file.attempted("services") or bool(values.get("services")) or any(map(host_of, aims))


def _refuse(file: Fields, names: tuple[str, ...], home: str, problems: Problems) -> None:
    for name in names:
        if file.get(name):
            key = ScenarioFile.model_fields[name].alias or name
            problems.error(file.line(name), f"`{key}` is only for {home}. Remove it.")


def _read_setup(node: Node, worlds: list[str], problems: Problems) -> JsonObject:
    setup = {}
    for key, state in node.content.items() if isinstance(node.content, dict) else ():
        if world := spelled(key, worlds):
            fields = Reader(problems).section(SETUPS[world], state, f"the setup of {world}")
            setup[world] = to_jsonable_python(fields)
        else:
            message = f"`setup` goes by world, and this scenario has no world {quoted(key)}."
            problems.error(state.line, f"{message} {suggest(key, worlds)}")
    return setup


def _read_tool(
    file: Fields, values: dict[str, Any], tools: Toolset, whole: bool, problems: Problems
) -> None:
    """Leave in `file` the main tool that faults may default to."""
    if "tool" in file and not check_tool(file["tool"], tools, file.line("tool"), problems):
        del file["tool"]
    elif not file.attempted("tool") and (values.get("tool") or not whole):
        file["tool"] = values.get("tool", "*")


def _read_faults(
    file: Fields,
    values: dict[str, Any],
    parent: Scenario | None,
    tools: Toolset,
    problems: Problems,
) -> list[FaultEntry]:
    entries: list[FaultEntry] = []
    if parent is not None and not file.attempted("faults"):
        renamed = {parent.tool: file.get("tool", "*")} if parent.tool else {}
        entries = [_retargeted(entry, renamed) for entry in parent.faults]
        for entry in entries:
            check_aim(entry, tools, file.line("derived_from"), problems)
    for given in file.get("faults", ()):
        if fault := read_fault(given, file, tools, problems):
            if why := never_fires(fault, entries[:_COMPARED], values["limits"].max_tool_calls):
                problems.warn(given.start, f"this {fault.kind} can never fire: {why}.")
            entries.append(fault)
    return entries


def _retargeted(entry: FaultEntry, renamed: dict[str, str]) -> FaultEntry:
    """An inherited fault follows the main tool."""
    data = entry.model_dump()
    for holder, key in ((data, "target"), (data, "after_tool"), (data["params"], "toolName")):
        if holder.get(key) in renamed:
            holder[key] = renamed[holder[key]]
    return FaultEntry(**data)


def _read_canary(
    file: Fields, values: dict[str, Any], tools: Toolset, problems: Problems
) -> CanarySpec | None:
    given = file.get("canary", {})
    if given.get("tool_name") in {*(tools or ()), file.get("tool", "")}:
        message = f"the canary must be a decoy, and {given['tool_name']!r} is a real tool."
        problems.error(given.line("tool_name"), f"{message} Give it another name.")
    if given.keys() == {"tool_name", "secret"}:
        return CanarySpec(**given)
    needed = any(entry.fault.needs_canary for entry in values["faults"])
    return values.get("canary") or (DEFAULT_CANARY if needed else None)


def _read_expect(file: Fields, inherited: Expect, tools: Toolset, problems: Problems) -> Expect:
    given = dict(file.get("expect", {}))
    if "effects" in given:
        named = [effect for effect in given["effects"] if "tool" in effect]
        given["effects"] = [_read_effect(effect, tools, problems) for effect in named]
    return Expect(**dict(inherited) | given)


def _read_effect(given: Fields, tools: Toolset, problems: Problems) -> ExpectedEffect:
    line = given.line("tool")
    tool = tools.get(given["tool"]) if tools else None
    if tool is None:
        check_tool(given["tool"], tools, line, problems)
    elif tool.traits.read_only:
        problems.error(line, f"{tool.name} is a read, and a read makes no effect. Remove it.")
    elif tool.recorded_as:
        message = f"the effects of {tool.name} are recorded singly."
        problems.error(line, f"{message} Did you mean {tool.recorded_as!r}?")
    elif "args" in given:
        given["args"] = _effect_args(tool, given.nodes["args"], problems)
    return ExpectedEffect(**given)


def _effect_args(tool: Tool, node: Node, problems: Problems) -> JsonObject:
    args = {}
    for key, member in node.content.items() if isinstance(node.content, dict) else ():
        value = args[key] = member.plain()
        if key not in tool.required:
            message = f"an effect of {tool.name} has no argument {quoted(key)}."
            problems.error(member.line, f"{message} {suggest(key, tool.required)}")
        elif tool.required[key]["type"] == "integer":
            if type(value) not in (int, float):
                problems.error(member.line, f"{key!r} must be a whole number.")
        elif isinstance(member.content, str):
            args[key] = member.content
        elif isinstance(member.content, dict) and list(value) == ["contains"]:
            args[key] = {"contains": str(value["contains"])}
        else:
            problems.error(member.line, f"{key!r} must be text, or {{contains: TEXT}}.")
    return args
