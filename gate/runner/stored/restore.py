"""A bundle holds no secret. A replay takes each from the environment or the scenario again."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic_core import to_jsonable_python

from gate.core.errors import UsageError
from gate.core.redact import MARK, Redactor
from gate.runner.stored.bundle import Bundle
from gate.runner.trial.environment import base_environment, passed_variables
from gate.scenario.find_config import config_files
from gate.scenario.mcp_config import find_servers
from gate.scenario.model import Scenario
from gate.scenario.secrets import lacks_secrets, with_secrets
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings, spell

_T = TypeVar("_T")


def with_variables(bundle: Bundle, settings: RunSettings, *, trusted: bool) -> RunSettings:
    """Pass the agent the variables that it had. A stranger's bundle gets no more of ours."""
    inherited = base_environment(settings, ())
    names = [name for name in bundle.env_names if trusted or name in inherited]
    return replace(settings, pass_env=(*names, *settings.pass_env))


def with_own_programs(scenario: Scenario, workspace: Path) -> Scenario | None:
    """With the servers and services of a scenario here that differ only in secrets, if one has."""
    if not (scenario.servers or scenario.services):
        return scenario
    pattern = ".+".join(map(re.escape, MARK.split(_programs(scenario))[::2]))
    for own in _scenarios_here(workspace):
        if re.fullmatch(pattern, _programs(own)):
            return scenario.model_copy(update={"servers": own.servers, "services": own.services})
    return None


def with_secrets_at_hand(scenario: Scenario, workspace: Path, *, trusted: bool) -> Scenario:
    """A stranger's bundle gets them only from a scenario here, and no path in it is opened."""
    if trusted:
        with suppress(UsageError):
            scenario = with_secrets(scenario, workspace)
    if trusted and not lacks_secrets(scenario):
        return scenario
    return with_own_programs(scenario, workspace) or scenario


def from_variables(value: _T, settings: RunSettings, *, otherwise: str) -> _T:
    """Fill each mark from the variable that it names. Raises `UsageError` for one that is left."""
    variables = {**os.environ, **passed_variables(settings.pass_env)}
    names = MARK.findall(json.dumps(to_jsonable_python(value)))
    if missing := [name for name in names if name not in variables]:
        settable = f"Give {spell('env', f'{missing[0]}=VALUE')}, or " * missing[0].isidentifier()
        advice = f"{settable}{otherwise}"
        raise UsageError(
            f"A bundle holds no secret, and this replay needs the {missing[0]}. "
            f"{advice[0].upper()}{advice[1:]}."
        )
    return Redactor({name: variables[name] for name in names}).restore(value)


def _programs(scenario: Scenario) -> str:
    """A server that a configuration file defines is read from there again, whatever it held."""
    servers = [
        (server.name, server.config_file) if server.config_file else server
        for server in scenario.servers
    ]
    return json.dumps(to_jsonable_python([servers, scenario.services]), sort_keys=True)


def _scenarios_here(workspace: Path) -> Iterator[Scenario]:
    """The agent's own configuration counts as one."""
    for name in config_files(workspace):
        with suppress(UsageError):
            yield Scenario(id="", world="", servers=find_servers(workspace, Path(name)))
    with suppress(UsageError):
        yield from select_scenarios(cwd=workspace)
