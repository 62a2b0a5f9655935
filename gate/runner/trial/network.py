"""What a run needs before it can intercept its trials' connections."""

from collections.abc import Callable, Iterable, Sequence

from gate.core.calls import host_of
from gate.core.errors import UsageError
from gate.core.redact import MARK
from gate.core.trace import Event, TrialEnd, of_kind
from gate.proxy.fronts.http.authority import Authority
from gate.sandbox.base import Neighbour
from gate.scenario.model import Scenario
from gate.settings import RunSettings, spell
from gate.worlds.services.spec import ServiceSpec, entry_for


def prepare_interception(
    settings: RunSettings, scenarios: Sequence[Scenario], note: Callable[[str], None]
) -> Authority | None:
    """The run's authority, if its trials are in containers. Raises `UsageError`."""
    in_docker = settings.isolation == "docker"
    for scenario in scenarios:
        named = [*scenario.services, *(host_of(entry.target) for entry in scenario.faults)]
        if not in_docker and (host := next(filter(None, named), None)):
            raise UsageError(
                f"{scenario.id} needs Docker: under local isolation its calls would reach the "
                f"real {host}. Use {spell('isolation', 'docker')}."
            )
        for host, spec in scenario.services.items():
            if spec.openapi:
                from gate.worlds.twins.openapi import read_spec

                read_spec(settings.workspace / spec.openapi, host)
    if not in_docker and any(scenario.plan for scenario in scenarios):
        note(
            "Under local isolation HTTPS is not intercepted: a call to a real service is really "
            f"made, and is not seen. To test such calls, use {spell('isolation', 'docker')}."
        )
    return Authority() if in_docker else None


def with_called_hosts(scenario: Scenario, events: Iterable[Event]) -> Scenario:
    """A scenario to keep. It names each host that was called, so it never runs unintercepted."""
    hosts = (host for end in of_kind(events, TrialEnd) for host in end.hosts)
    unnamed = [one for one in hosts if not (MARK.search(one) or entry_for(one, scenario.services))]
    services = scenario.services | dict.fromkeys(unnamed, ServiceSpec())
    return scenario.model_copy(update={"services": services})


def neighbours_of(scenario: Scenario) -> list[Neighbour]:
    return [
        Neighbour(host, spec.command, spec.image, spec.env, spec.port, tuple(spec.setup))
        for host, spec in scenario.services.items()
        if spec.command or spec.image
    ]
