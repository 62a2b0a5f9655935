"""What the tests ask of the Docker engine, and why a marked test cannot run here."""

import functools
import os
import shutil
import uuid
from contextlib import closing, contextmanager


def client():
    """A low-level client of the engine that the product would use. Close it with `with`."""
    import docker

    return closing(docker.from_env(version="auto").api)


def base_image():
    """An image with python3."""
    return os.environ.get("CHAOSLINE_BASE_IMAGE") or "python:3.12-slim"


def find_browser():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    return next(filter(None, map(shutil.which, names)), None)


@functools.cache
def missing(marker):
    """Why tests with this marker cannot run, or None when they can."""
    if marker == "browser":
        return None if find_browser() else "Chromium is not on PATH"
    if marker == "act":
        return missing("docker") if shutil.which("act") else "act is not on PATH"
    import docker.errors
    import requests

    try:
        with client() as engine:
            engine.ping()
    except (docker.errors.DockerException, requests.RequestException):
        return 'no Docker engine answers (start one with: eval "$(.ci/env)")'
    return None


def socket_path():
    """The path of the engine's Unix socket."""
    with client() as engine:
        return engine.get_adapter(engine.base_url).socket_path


@contextmanager
def image_after(script, *changes):
    """The base image once a shell script has run in it, with these Dockerfile instructions."""
    name = f"chaosline-test:{uuid.uuid4().hex}"
    with client() as api:
        host = api.create_host_config(network_mode="host")
        container = api.create_container(base_image(), ["sh", "-ec", script], host_config=host)
        try:
            api.start(container)
            assert api.wait(container, timeout=600)["StatusCode"] == 0, api.logs(container)
            api.commit(container, *name.split(":"), changes="\n".join(changes))
        finally:
            api.remove_container(container, force=True)
        try:
            yield name
        finally:
            api.remove_image(name, force=True)
