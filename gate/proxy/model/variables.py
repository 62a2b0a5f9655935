"""The model variables that an agent gets, and those that it must not.

Many agents pick their provider by which key is set. So an agent gets a dummy for just those
credentials that we have, and for the others only once it has failed for want of one.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from yarl import URL

from gate.core.errors import UsageError
from gate.proxy.model.credentials import Credential, Environ, GoogleAccount
from gate.proxy.model.metadata import metadata_variables
from gate.proxy.model.providers import ANTHROPIC, OPENAI, PROVIDERS, Provider

_CREDENTIALS = [credential for provider in PROVIDERS for credential in provider.credentials]
CREDENTIAL_VARIABLES = frozenset(
    {"ANTHROPIC_ADMIN_KEY", "OPENAI_ADMIN_KEY"}.union(*(each.variables for each in _CREDENTIALS))
)
"""Drop these from what an agent inherits."""
_OTHER_VARIABLES = {name for each in PROVIDERS for name in (*each.settings, *each.addresses)}
# These exporters ignore the base URL, and would send the trial around the proxy.
_NO_TRACING = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
}
_WANTS_A_PROVIDER = re.compile(
    "|".join([r"api.?key|credentials|\bregion\b|ollama", *CREDENTIAL_VARIABLES, *_OTHER_VARIABLES]),
    re.IGNORECASE,
)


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
        usual = URL(provider.url)
        try:
            url = URL(
                environ[name] if "://" in environ[name] else f"{usual.scheme}://{environ[name]}"
            )
            if "://" not in environ[name] and url.explicit_port is None:
                url = url.with_port(usual.explicit_port)
            base, *suffix = re.split(r"(?=/openai\b|/v1\b)", url.path.rstrip("/"), maxsplit=1)
            return Address(f"{url.origin()}{base}", "".join(suffix))
        except ValueError as error:
            raise UsageError(f"{name} must be a URL, such as https://host.") from error
    return None


class AgentVariables:
    """One for each run."""

    def __init__(self, environ: Environ, *, has_upstream: bool) -> None:
        self.all_offered = False
        self.settled = False
        """The agent has called a model, so other variables could only change its choice."""
        self._environ = environ
        self._has_upstream = has_upstream
        self._addresses = {each: own_address(each, environ) for each in PROVIDERS}

    def offer_all(self, output: str) -> bool:
        """Give every provider's from now on, if this output of an agent's asks for one."""
        asks = _WANTS_A_PROVIDER.search(output) is not None
        self.all_offered |= asks and not self.settled
        return asks and self.all_offered

    def at(self, origin: str, recorded: Collection[str] = ()) -> dict[str, str]:
        """For the proxy on `origin`. `recorded` names credentials that earlier replies came by."""
        environ, variables = self._environ, _NO_TRACING | metadata_variables(origin)
        chosen = credential_names(environ) | {*recorded}
        if not chosen:
            chosen = {OPENAI.credentials[0].variable, ANTHROPIC.credentials[0].variable}
        for provider in PROVIDERS:
            root = origin + provider.proxy_path
            variables |= {name: root + path for name, path in provider.base_urls.items()}
            given = [c for c in provider.credentials if self.all_offered or c.variable in chosen]
            for credential in given:
                variables |= credential.dummies()
            variables |= {name: environ[name] for name in provider.settings if name in environ}
            if given or self._addresses[provider]:
                variables |= self._choosing(provider, root)
        return variables

    def _choosing(self, provider: Provider, root: str) -> dict[str, str]:
        address = self._addresses[provider]
        variables = {
            name: root + (address.suffix if address and name in self._environ else path)
            for name, path in provider.addresses.items()
        }
        if self._has_upstream or not credentials_set(provider, self._environ):
            unset = provider.settings.keys() - self._environ.keys()
            variables |= {name: value for name in unset if (value := provider.settings[name])}
        return variables
