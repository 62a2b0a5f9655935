"""The ways in which a provider authenticates a request, and the dummies that an agent gets."""

import asyncio
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gate.core.errors import SetupError

BEARER = "authorization"
Environ = Mapping[str, str]


@dataclass(frozen=True)
class Outgoing:
    """A request as it is about to leave."""

    method: str
    url: str
    headers: Mapping[str, str]
    """Those that the agent sent, by lower-case name."""
    body: bytes
    region: str


class Credential(ABC):
    variable: str
    """It is set when this is."""
    headers: tuple[str, ...] = (BEARER,)
    """Those that can carry it."""

    @property
    def variables(self) -> tuple[str, ...]:
        """All that hold a part of it."""
        return (self.variable,)

    @abstractmethod
    def dummies(self) -> dict[str, str]:
        """What an agent gets in its place."""

    @abstractmethod
    async def authenticate(self, request: Outgoing, environ: Environ) -> dict[str, str]:
        """The headers to add. Raises `SetupError`."""


class Key(Credential):
    def __init__(self, variable: str, *headers: str, dummy: str = "") -> None:
        self.variable = variable
        self.headers = headers or self.headers
        self.dummy = dummy or f"chaosline-dummy-{variable.lower().replace('_', '-')}"

    def dummies(self) -> dict[str, str]:
        return {self.variable: self.dummy}

    async def authenticate(self, request: Outgoing, environ: Environ) -> dict[str, str]:
        key = environ[self.variable]
        names = [name for name in self.headers if name in request.headers] or self.headers[:1]
        return {name: f"Bearer {key}" if name == BEARER else key for name in names}


class AwsKeys(Credential):
    variable = "AWS_ACCESS_KEY_ID"

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.variable, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")

    def dummies(self) -> dict[str, str]:
        return {self.variable: "CHAOSLINEDUMMYKEYID0", "AWS_SECRET_ACCESS_KEY": "chaosline-dummy"}

    async def authenticate(self, request: Outgoing, environ: Environ) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials

        key_id, secret, token = (environ.get(name) for name in self.variables)
        if not (key_id and secret):
            raise SetupError(f"{self.variable} is set without AWS_SECRET_ACCESS_KEY. Set both.")
        # AWS wants every header of its own to be signed.
        own = {name: value for name, value in request.headers.items() if name.startswith("x-amzn-")}
        signed = AWSRequest(request.method, request.url, own, request.body)
        SigV4Auth(Credentials(key_id, secret, token), "bedrock", request.region).add_auth(signed)
        return {name.lower(): value for name, value in signed.headers.items()}


class BedrockToken(Key):
    def dummies(self) -> dict[str, str]:
        """botocore sends a bearer token only over HTTPS, which the proxy's own port is not."""
        return AwsKeys().dummies()


class GoogleAccount(Credential):
    """A service account or a workload identity. The agent's tokens come from `metadata.py`."""

    variable = "GOOGLE_APPLICATION_CREDENTIALS"

    def dummies(self) -> dict[str, str]:
        return {}

    async def authenticate(self, request: Outgoing, environ: Environ) -> dict[str, str]:
        return {BEARER: f"Bearer {await asyncio.to_thread(self._token, environ[self.variable])}"}

    def _token(self, path: str) -> str:
        from google.auth.exceptions import GoogleAuthError
        from google.auth.transport.requests import Request

        try:
            account = _google_account(path)
            if not account.valid:
                account.refresh(Request())
        except GoogleAuthError as error:
            raise SetupError(f"{self.variable} gave no token: {error}") from error
        return str(account.token)


@functools.cache
def _google_account(path: str) -> Any:
    import google.auth

    load: Any = google.auth.load_credentials_from_file
    return load(path, scopes=["https://www.googleapis.com/auth/cloud-platform"])[0]
