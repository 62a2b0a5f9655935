"""Looking for what a run has left behind."""

from contextlib import suppress
from pathlib import Path


def processes_in(folder):
    """The ids of the processes that are working in `folder`."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (entry / "cwd").readlink().is_relative_to(folder.resolve()):
                found.append(int(entry.name))
    return found


def containers_and_networks():
    import docker

    api = docker.from_env().api
    return {each["Id"] for each in (*api.containers(all=True), *api.networks())}
