"""Which values are a run's secrets. Their origin decides, and not only their name or length."""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from gate.core.redact import Redactor
from gate.core.results import TrialResult
from gate.core.secrets import Secrets
from gate.core.trace import Event
from gate.runner.result import judged, summed_up
from gate.runner.trial.environment import base_environment, passed_variables
from gate.sandbox.workspace.credentials import private_settings
from gate.scenario.model import Scenario
from gate.scenario.secrets import secrets_of
from gate.settings import RunSettings

if TYPE_CHECKING:
    from gate.grade.verdict import Quoted


def run_redactor(settings: RunSettings, keys: Mapping[str, str]) -> Redactor:
    """Covers all that is passed to the agent, the model `keys`, and our own credentials."""
    environment = base_environment(settings, keys.values())
    given = Secrets()
    for name, value in passed_variables(settings.pass_env).items():
        if name in environment:
            given.add(name, value)
    given.add_environment(environment)
    given.add_command(settings.command)

    withheld = Secrets()
    for name, value in {**keys, **passed_variables(settings.pass_env)}.items():
        withheld.add(name, value)
    withheld.add_environment(os.environ)
    # A local agent can read these files. In a container, only an install is lent them.
    for name, value in private_settings(settings.workspace.resolve()):
        (given if settings.isolation == "local" else withheld).add_if_secret(name, value)
    withheld.add_urls("model upstream", settings.model_upstream or "")
    return Redactor(given, withheld=withheld)


def with_scenarios(redactor: Redactor, scenarios: Sequence[Scenario]) -> Redactor:
    for secrets in filter(None, map(secrets_of, scenarios)):
        redactor = redactor.extended(secrets)
    return redactor


def graded(events: list[Event], redactor: Redactor, quoted: "Quoted | None" = None) -> TrialResult:
    """Grade what really passed, so that redaction changes no verdict. The result has no secret."""
    seen = redactor.restore(events, withheld=True)
    return summed_up(events, redactor.excerpt(judged(seen, quoted)))


@asynccontextmanager
async def redacting_errors(redactor: Redactor) -> AsyncIterator[None]:
    """An error may quote a build's log or a server's last words."""
    try:
        yield
    except Exception as error:
        error.args = redactor.value(error.args)
        raise
