"""The model variables that an agent gets, and those that it must not.

Many agents pick their provider by which key is set. So an agent gets a dummy for just those
credentials that we have, and for another only once it has failed for want of it.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from yarl import URL

from gate.core.errors import UsageError
from gate.proxy.model.providers.credentials import Credential, Environ, GoogleAccount
from gate.proxy.model.providers.metadata import metadata_variables
from gate.proxy.model.providers.table import ANTHROPIC, OPENAI, PROVIDERS, Provider

_CREDENTIALS = [credential for provider in PROVIDERS for credential in provider.credentials]
CREDENTIAL_VARIABLES = frozenset(
    {"ANTHROPIC_ADMIN_KEY", "OPENAI_ADMIN_KEY"}.union(*(each.variables for each in _CREDENTIALS))
)
"""Drop these from what an agent inherits."""
_OTHER_VARIABLES = {name for each in PROVIDERS for name in each.others}
# These exporters ignore the base URL, and would send the trial around the proxy.
_NO_TRACING = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
}
_WANTS_A_KEY = re.compile(r"api.?key|credentials|\bregion\b", re.IGNORECASE)


class Address(NamedTuple):
    base: str
    suffix: str
    """The start of an API's path, where the user wrote that too."""


def model_environ(own: Environ, passed: Environ) -> dict[str, str]:
    """Our variables that are not blank, with the providers' among those passed to the agent."""
    credentials = {name: passed[name] for name in passed.keys() & CREDENTIAL_VARIABLES}
    others = {name: passed[name] for name in passed.keys() & _OTHER_VARIABLES}
    layers = (credentials, own, others)
    return {
        name: text for each in layers for name, value in each.items() if (text := value.strip())
    }


def real_credentials(environ: Environ) -> dict[str, str]:
    """By variable."""
    names = sorted((CREDENTIAL_VARIABLES - {GoogleAccount.variable}) & environ.keys())
    return {name: environ[name] for name in names}


def credential_names(environ: Environ) -> set[str]:
    """The variable of each credential that is set."""
    return {each.variable for each in _CREDENTIALS if each.variable in environ}


def credentials_set(provider: Provider, environ: Environ) -> list[Credential]:
    return [credential for credential in provider.credentials if credential.variable in environ]


def own_address(provider: Provider, environ: Environ) -> Address | None:
    """The user's own server for this provider. Raises `UsageError` for one that is no URL."""
    for name in filter(environ.__contains__, provider.addresses):
        given, usual = environ[name], URL(provider.url)
        try:
            url = URL(given if "://" in given else f"{usual.scheme}://{given}")
            if "://" not in given and url.explicit_port is None:
                url = url.with_port(usual.explicit_port)
            base, *suffix = re.split(r"(?=/openai\b|/v1\b)", url.path.rstrip("/"), maxsplit=1)
            return Address(f"{url.origin()}{base}", "".join(suffix))
        except ValueError as error:
            raise UsageError(f"{name} must be a URL, such as https://host.") from error
    return None


class AgentVariables:
    """One for each run."""

    def __init__(self, environ: Environ, *, has_upstream: bool) -> None:
        self.asked_for: frozenset[Provider] = frozenset()
        self.settled = False
        """The agent has called a model, so other variables could only change its choice."""
        self._environ = environ
        self._has_upstream = has_upstream
        self._addresses = {each: own_address(each, environ) for each in PROVIDERS}

    def offer_more(self, output: str, had: frozenset[Provider]) -> bool:
        """Offer what a failed agent's output asks for. True if that is more than it `had`."""
        wanted = {each for each in PROVIDERS if _names(output, each)}
        if not wanted and _WANTS_A_KEY.search(output):
            wanted = set(PROVIDERS)
        if not self.settled:
            self.asked_for |= wanted
        return bool(wanted & self.asked_for - had)

    def at(self, origin: str, recorded: Collection[str] = ()) -> dict[str, str]:
        """For the proxy on `origin`. `recorded` names credentials that earlier replies came by."""
        given = self._given(recorded)
        variables = _NO_TRACING | metadata_variables(origin)
        for provider in PROVIDERS:
            root, in_use = origin + provider.proxy_path, provider in given
            variables |= {name: root + path for name, path in provider.base_urls.items()}
            variables |= self._settings(provider, in_use)
            if in_use:
                variables |= self._own_addresses(provider, root)
            for credential in given.get(provider, ()):
                variables |= credential.dummies()
        needed = {name for each in given for name in each.base_urls}
        refused = {name for each in given for name in each.refuses} - needed
        return {name: value for name, value in variables.items() if name not in refused}

    def _given(self, recorded: Collection[str]) -> dict[Provider, list[Credential]]:
        """The providers that the agent may choose, each with the credentials to make dummies of."""
        names = credential_names(self._environ) | {*recorded}
        if not (names or self.asked_for or any(self._addresses.values())):
            names = {OPENAI.credentials[0].variable, ANTHROPIC.credentials[0].variable}
        given = {
            each: [c for c in each.credentials if c.variable in names or each in self.asked_for]
            for each in PROVIDERS
        }
        return {each: them for each, them in given.items() if them or self._addresses[each]}

    def _own_addresses(self, provider: Provider, root: str) -> dict[str, str]:
        address = self._addresses[provider]
        return {
            name: root + (address.suffix if address and name in self._environ else path)
            for name, path in provider.addresses.items()
        }

    def _settings(self, provider: Provider, in_use: bool) -> dict[str, str]:
        reached = credentials_set(provider, self._environ) and not self._has_upstream
        variables: dict[str, str] = {}
        for names, stand_in in provider.settings.items():
            ours = {name: self._environ[name] for name in names if name in self._environ}
            value = next(iter(ours.values()), None if reached else stand_in)
            variables |= (dict.fromkeys(names, value) if value and in_use else {}) | ours
        return variables


def _names(output: str, provider: Provider) -> bool:
    words = {*(name for each in provider.credentials for name in each.variables), *provider.others}
    # One that needs no key fails for want of its server.
    words |= {provider.name.title()} if provider.free else set()
    return re.search(rf"\b({'|'.join(words)})\b", output) is not None
