"""The way in: the sandbox that the settings ask for, and never another."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from gate.core.errors import SetupError
from gate.sandbox.base import Sandbox, SandboxSettings


def open_sandbox(
    settings: SandboxSettings, note: Callable[[str], None]
) -> AbstractAsyncContextManager[Sandbox]:
    """A sandbox for one run. `note` takes progress lines.

    Raises `SetupError` when there is no workspace, engine or image, or when a build fails.
    """
    if not settings.workspace.is_dir():
        raise SetupError(f"The working directory {settings.workspace} does not exist.")
    if settings.isolation == "local":
        from gate.sandbox.local import open_local

        return open_local(settings, note)
    from gate.sandbox.docker.container import open_docker

    return open_docker(settings, note)
