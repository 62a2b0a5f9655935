"""A scenario as YAML."""

from typing import Any

import yaml

from gate.core.record import JsonObject
from gate.scenario.model import CUSTOM_WORLD, Scenario
from gate.scenario.tree import scalar
from gate.worlds.servers.spec import ServerSpec


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    """Quote what the loader would take for a number, and line breaks that it would fold."""
    fragile = not isinstance(scalar(text), str) or not text.isprintable()
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if fragile else None)


_Dumper.add_representer(str, _represent_text)


def dump_scenario(scenario: Scenario) -> str:
    """YAML that stands alone, and loads back as the same scenario but for its `source`."""
    document = _document(scenario)
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=96)


def _document(scenario: Scenario) -> JsonObject:
    """The keys of its file, less those that have their default."""
    data = scenario.model_dump(mode="json", exclude_defaults=True)
    document = {
        "id": scenario.id,
        "version": 1,
        "description": scenario.description or None,
        "world": scenario.world,
        "extraWorlds": data.get("extraWorlds"),
        **_servers(scenario.servers),
        "secretsFrom": scenario.secrets_from,
        "tool": scenario.tool,
        "tools": data.get("tools"),
        "services": data.get("services", {} if _needs_no_server(scenario) else None),
        "tags": list(scenario.tags),
        "setup": data.get("setup"),
        "task": scenario.task or None,
        "turns": data.get("turns"),
        "faults": [
            {key: value for key, value in entry.to_json().items() if value != {}}
            for entry in scenario.faults
        ],
        **{key: data.get(key) for key in ("killPoints", "plan", "canary", "expect", "derivedFrom")},
        "limits": scenario.limits.model_dump(by_alias=False, exclude_defaults=True) or None,
    }
    return {key: value for key, value in document.items() if value not in (None, [])}


def _needs_no_server(scenario: Scenario) -> bool:
    return scenario.world == CUSTOM_WORLD and not scenario.servers


def _servers(servers: tuple[ServerSpec, ...]) -> JsonObject:
    written = {server.name: _server(server) for server in servers}
    if list(written) == [CUSTOM_WORLD] and servers[0].url is None and not servers[0].config_file:
        return {"customServerCommand": written[CUSTOM_WORLD]}
    return {"servers": written or None}


def _server(server: ServerSpec) -> JsonObject:
    if server.config_file:
        return server.model_dump(
            include={"config_file", "allow_real_effects"}, exclude_defaults=True
        )
    rest = server.model_dump(exclude={"name", "command"}, exclude_defaults=True)
    if not server.command:
        return rest
    return {"command": server.command[0], "args": list(server.command[1:]), **rest}
