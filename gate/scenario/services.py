"""A scenario's `services:`, and a file that holds only those."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from gate.scenario.fields import Fields, Reader
from gate.scenario.format import ServicesFile
from gate.scenario.problems import Problems, ScenarioError, Unreadable, quoted, suggest
from gate.scenario.tree import Node, read_tree
from gate.worlds.ids import Ids
from gate.worlds.services.spec import ServiceSpec, Stub
from gate.worlds.twins.base import Refusal
from gate.worlds.twins.premises import Premises
from gate.worlds.twins.registry import TWINS

_HOST = re.compile(r"[a-z0-9*_.-]+(?::\d{1,5})?")
_ONLY_FOR_NEIGHBOURS = ("env", "port", "tcp")
_ONLY_FOR_TWINS = ("stubs", "openapi")


def load_services(path: Path) -> dict[str, ServiceSpec]:
    """Its hosts stand at the top, or under `services:`. Raises `ScenarioError`."""
    problems = Problems(str(path))
    with suppress(Unreadable):
        tree = read_tree(path, problems)
        if not (isinstance(tree.content, dict) and "services" in tree.content):
            tree = Node({"services": tree}, tree.line)
        services = read_services(Reader(problems).section(ServicesFile, tree, "the file"), problems)
    if problems.errors:
        raise ScenarioError(problems.in_order())
    return services


def read_services(file: Fields, problems: Problems) -> dict[str, ServiceSpec]:
    services = {}
    for key, given in file.get("services", {}).items():
        host = re.sub(r":(?:80|443)$", "", key.lower())
        if not _HOST.fullmatch(host):
            near = re.sub(r"^\w+://|/.*", "", host)
            problems.error(given.start, f"{quoted(key)} is no host name. Did you mean {near!r}?")
        elif _is_coherent(host, given, problems):
            services[host] = _spec(host, given, problems)
    return services


def _is_coherent(host: str, given: Fields, problems: Problems) -> bool:
    before = len(problems.errors)
    runs = given.attempted("command") or given.attempted("image")
    for name in _ONLY_FOR_TWINS if runs else _ONLY_FOR_NEIGHBOURS:
        if name in given:
            needs = "cannot go with" if runs else "needs"
            problems.error(given.line(name), f"`{name}` of {host} {needs} a `command` or `image`.")
    setup = given.get("setup")
    if setup and isinstance(setup, dict) == runs:
        shape = "a command to run in it" if runs else "a map from each kind to a list of records"
        problems.error(given.line("setup"), f"`setup` of {host} must be {shape}.")
    elif setup and not runs and host in TWINS and "openapi" not in given:
        _check_records(host, setup, given.line("setup"), problems)
    return len(problems.errors) == before


def _check_records(host: str, setup: dict[str, Any], line: int, problems: Problems) -> None:
    twin, before = TWINS[host], len(problems.errors)
    for kind, records in setup.items():
        if kind not in twin.kinds:
            problems.error(line, f"{host} keeps no {quoted(kind)}. {suggest(kind, twin.kinds)}")
        for name in twin.kinds.get(kind, ()):
            if any(name not in record for record in records):
                problems.error(line, f"each of the {kind} of {host} needs {name!r}.")
    try:
        if len(problems.errors) == before:
            twin(ServiceSpec(setup=setup), Ids(""), Premises())
    except Refusal as refusal:
        problems.error(line, f"{host} refuses its `setup`: {refusal.message}")


def _spec(host: str, given: Fields, problems: Problems) -> ServiceSpec:
    values = dict(given)
    for name in ("command", "setup"):
        if isinstance(line := values.get(name), str):
            try:
                values[name] = shlex.split(line)
            except ValueError as error:
                problems.error(given.line(name), f"`{name}` of {host} cannot be split: {error}.")
                del values[name]
    values["stubs"] = [_stub(one) for one in given.get("stubs", ()) if "path" in one]
    return ServiceSpec(**values)


def _stub(given: Fields) -> Stub:
    return Stub(**{**given, "path": f"/{given['path'].lstrip('/')}"})
