"""Results that finished jobs left as artifacts."""

import tempfile
from pathlib import Path

from github.Artifact import Artifact
from github.PaginatedList import PaginatedList

from gate.core.record import JsonObject
from gate.github.api.artifacts import ArtifactService
from gate.github.api.client import Client
from gate.github.event import whole_number
from gate.github.result import ARTIFACT_LIMIT_BYTES, Result, unpack


def run_artifacts(client: Client, run_id: int) -> list[JsonObject]:
    """A run's artifacts that can still be fetched, newest first. Raises `GitHubError`."""
    # `WorkflowRun.get_artifacts` would first spend a request on the run.
    url = f"{client.repo.url}/actions/runs/{run_id}/artifacts"
    listing = PaginatedList(Artifact, client.repo.requester, url, None, list_item="artifacts")
    listed = filter(is_available, client.items(listing, lambda artifact: artifact.raw_data))
    return sorted(listed, key=lambda artifact: -int(artifact["id"]))


def is_available(artifact: JsonObject) -> bool:
    named = isinstance(artifact.get("name"), str) and whole_number(artifact.get("id")) is not None
    return named and not artifact.get("expired")


def fetch_result(
    source: Client | ArtifactService, artifact: JsonObject, *, bundles_to: Path | None = None
) -> Result:
    """Raises `GitHubError` when it cannot be fetched, and `UsageError` when it cannot be read."""
    with tempfile.TemporaryFile() as file:
        source.download_artifact(artifact, file, ARTIFACT_LIMIT_BYTES)
        return unpack(file, f"The artifact {artifact['name']}", bundles_to=bundles_to)
