"""A task as a scenario with no faults yet. The runner plans them from what its agent does."""

import hashlib
import os
from collections.abc import Sequence

from gate.core.calls import host_of
from gate.core.errors import UsageError
from gate.scenario.filters import Filter
from gate.scenario.mcp_config import as_configured, find_servers
from gate.scenario.model import CUSTOM_WORLD, Limits, Scenario
from gate.scenario.names import slug
from gate.scenario.services import load_services
from gate.settings import RunSettings, spell
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.simulated.registry import WORLDS

_OWN_NAME = "baseline"
_LIMITS = Limits(max_tool_calls=200, max_identical_calls=25)
"""Wide enough for a real agent's work, and for an SDK's retries under each of the agent's."""


def task_scenarios(settings: RunSettings, server: ServerSpec | None = None) -> list[Scenario]:
    """One for each task: on `server`, the named worlds, or the servers that the agent configures.

    With none of those, it is offered every simulated tool. Raises `UsageError`.
    """
    if not settings.tasks:
        for name, given in (("servers", settings.servers), ("services", settings.services)):
            if given:
                raise UsageError(f"{spell(name)} is for a task. Give {spell('task')} too.")
        return []
    worlds = [name for name in Filter((), settings.worlds).worlds if name != CUSTOM_WORLD]
    if worlds and (server or settings.servers):
        raise UsageError(f"Give {spell('world')} or servers of your own, not both.")
    servers: Sequence[ServerSpec] = as_configured(server, settings.workspace) if server else ()
    if not (worlds or server):
        servers = find_servers(settings.workspace, settings.servers, settings.command)
    found = [task_scenario(task, servers=servers, worlds=worlds) for task in settings.tasks]
    if settings.services:
        path = settings.workspace / settings.services
        origin = os.path.relpath(path, settings.workspace)
        services = {"services": load_services(path), "secrets_from": origin}
        found = [scenario.model_copy(update=services) for scenario in found]
    return list({scenario.id: scenario for scenario in found}.values())


def task_scenario(
    task: str, *, servers: Sequence[ServerSpec] = (), worlds: Sequence[str] = ()
) -> Scenario:
    if not (task := task.strip()):
        raise UsageError(f"{spell('task')} is empty. Say what the agent should do.")
    world, *others = [CUSTOM_WORLD] if servers else dict.fromkeys(worlds or WORLDS)
    return Scenario(
        id=f"{_short(task, 20) or 'task'}-{_digest(task)}/{_OWN_NAME}",
        description="The task with no fault. A good agent does it once, and says what it did.",
        world=world,
        extra_worlds=tuple(others),
        servers=tuple(servers),
        tags=("smoke", "full"),
        task=task,
        plan=True,
        limits=_LIMITS,
    )


def planned_id(task_id: str, tool: str, fault: str) -> str:
    """The same in every run. A digest tells apart the tools whose names do not fit an id."""
    group, _, name = task_id.partition("/")
    stem = _short(_last_words(tool) if host_of(tool) else tool)
    is_whole = stem.replace("-", "_") == tool
    parts = ["" if name == _OWN_NAME else _short(name), stem, "" if is_whole else _digest(tool)]
    return f"{group}/{'-'.join(filter(None, [*parts, fault]))}"


def _last_words(request: str) -> str:
    """`POST refunds`, for `POST api.stripe.com/v1/refunds`."""
    method, _, where = request.partition(" ")
    steps = [step for step in where.split("/") if any(map(str.isalpha, step)) and "{" not in step]
    return " ".join([method, *steps[-1:]])


def _short(text: str, length: int = 40) -> str:
    """As many of its first words as fit."""
    return f"{slug(text)}-"[: length + 1].rpartition("-")[0]


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:6]
