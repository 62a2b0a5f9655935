"""The runner's artifact service, which stores and serves the current run's artifacts.

It takes the runner's own token, so it needs no permission and also works for a fork.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any
from urllib.parse import parse_qs, urlsplit

import requests
from pydantic.alias_generators import to_camel

from gate.core.errors import SetupError
from gate.core.record import JsonObject
from gate.github.api.client import dig, fetch
from gate.github.api.retry import TIMEOUT_S, GitHubError, RetryBudget, as_github_error, checked

_ROUTE = "/twirp/github.actions.results.api.v1.ArtifactService"
_BLOCK_BYTES = 4 * 2**20


class ArtifactService:
    """Methods raise `GitHubError`. `mask` hides a signature from the job's log."""

    def __init__(self, env: Mapping[str, str], mask: Callable[[str], None]) -> None:
        """Raises `SetupError` on a runner that has no such service."""
        address = urlsplit(env.get("ACTIONS_RESULTS_URL", ""))
        self._token = env.get("ACTIONS_RUNTIME_TOKEN", "")
        ids = _backend_ids(self._token)
        if not (address.netloc and ids):
            raise SetupError("this runner offers no artifact service")
        self._ids = ids
        self._url = f"{address.scheme}://{address.netloc}{_ROUTE}"
        self._retries = RetryBudget()
        self._mask = mask

    def upload(self, names: Iterable[str], archive: IO[bytes]) -> tuple[str, str]:
        """Store a zip under the first of `names` that is free. Gives that name and its id."""
        name, url = self._create(names)
        for signature in parse_qs(urlsplit(url).query).get("sig", []):
            self._mask(signature)
        archive.seek(0)
        digest, blocks = hashlib.sha256(), list[str]()
        while block := archive.read(_BLOCK_BYTES):
            digest.update(block)
            blocks.append(base64.b64encode(b"%06d" % len(blocks)).decode())
            self._put(url, block, comp="block", blockid=blocks[-1])
        latest = "".join(f"<Latest>{block_id}</Latest>" for block_id in blocks)
        listing = f'<?xml version="1.0" encoding="utf-8"?><BlockList>{latest}</BlockList>'
        self._put(url, listing.encode(), comp="blocklist")
        facts = {"name": name, "size": str(archive.tell()), "hash": f"sha256:{digest.hexdigest()}"}
        return name, _required(self._call("FinalizeArtifact", facts), "artifact_id")

    def listing(self) -> list[JsonObject]:
        """This run's artifacts, from all of its jobs. Each has a `name`."""
        listed = dig(self._call("ListArtifacts", {}), "artifacts")
        found = [item for item in listed or () if isinstance(dig(item, "name"), str)]
        return sorted(found, key=lambda item: int(_field(item, "database_id") or 0))

    def download_artifact(self, artifact: JsonObject, file: IO[bytes], limit_bytes: int) -> None:
        # The address is signed for the job that made the artifact.
        owner = {key: _field(artifact, key) or ours for key, ours in self._ids.items()}
        request = {**owner, "name": artifact["name"]}
        url = _required(self._call("GetSignedArtifactURL", request), "signed_url")
        self._retries.call(lambda: fetch(url, file, limit_bytes))

    def _create(self, names: Iterable[str]) -> tuple[str, str]:
        for name in names:
            try:
                return name, self._claim(name)
            except GitHubError as error:
                if error.status != 409:
                    raise
        raise GitHubError(409, "every name for it is taken in this run")

    def _claim(self, name: str) -> str:
        may_be_ours = False

        def attempt() -> Any:
            nonlocal may_be_ours
            request = {"name": name, "version": 4}
            try:
                return self._call_once("CreateArtifact", request)
            except GitHubError as error:
                if error.status == 409 and may_be_ours and self._is_unlisted(name):
                    # The attempt whose answer was lost took the name, and never filled it.
                    self._call_once("DeleteArtifact", {"name": name})
                    return self._call_once("CreateArtifact", request)
                may_be_ours |= error.uncertain
                raise

        return _required(self._retries.call(attempt), "signed_upload_url")

    def _is_unlisted(self, name: str) -> bool:
        return all(artifact["name"] != name for artifact in self.listing())

    def _call(self, method: str, fields: JsonObject) -> Any:
        return self._retries.call(lambda: self._call_once(method, fields))

    @as_github_error()
    def _call_once(self, method: str, fields: JsonObject) -> Any:
        response = requests.post(
            f"{self._url}/{method}",
            json={**self._ids, **fields},
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=TIMEOUT_S,
        )
        if not response.ok and "insufficient usage" in response.text:
            raise GitHubError(402, "the account's artifact storage quota is used up")
        return checked(response).json()

    def _put(self, url: str, data: bytes, **query: str) -> None:
        @as_github_error()
        def attempt() -> None:
            checked(requests.put(url, params=query, data=data, timeout=4 * TIMEOUT_S))

        self._retries.call(attempt)


def _backend_ids(token: str) -> dict[str, str] | None:
    """The run and job that the token's `Actions.Results:RUN:JOB` scope names."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    except (IndexError, ValueError):
        return None
    for scope in str(dig(claims, "scp")).split():
        match scope.split(":"):
            case ["Actions.Results", run, job]:
                return {"workflow_run_backend_id": run, "workflow_job_run_backend_id": job}
    return None


def _field(answer: Any, name: str) -> Any:
    """GitHub answers in snake case and act in camel case."""
    return dig(answer, name) or dig(answer, to_camel(name))


def _required(answer: Any, name: str) -> str:
    if not (value := _field(answer, name)):
        raise GitHubError(None, f"the artifact service gave no {name}")
    return str(value)
