"""What every part of the Action works with."""

from collections.abc import Mapping
from dataclasses import dataclass

from gate.github.api.artifacts import ArtifactService
from gate.github.api.client import Client
from gate.github.event import Event
from gate.github.job import Job


class Cancelled(KeyboardInterrupt):
    """The runner asked the step to stop, and will kill it within ten seconds."""


@dataclass(frozen=True, repr=False)
class Step:
    env: Mapping[str, str]
    event: Event
    job: Job
    client: Client

    def artifacts(self) -> ArtifactService:
        """Raises `SetupError` on a runner that has no artifact service."""
        return ArtifactService(self.env, self.job.mask)
