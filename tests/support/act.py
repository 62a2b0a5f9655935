"""Running the real action.yml under act, with act's artifact server and the fake GitHub."""

import fcntl
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.action import write_files
from tests.support.engine import base_image
from tests.support.fake_github import REPO

ROOT = Path(__file__).resolve().parents[2]
FOLDER = "chaosline-under-test"
IMAGE = f"act-{FOLDER}-dockeraction:latest"
"""The name under which act looks for the image of the action in `FOLDER`."""

_OUTPUTS = re.compile(r"\| outputs: (\{.*\})")


def build_image():
    """Build the real Dockerfile. act would do it, but gives a build no arguments or network."""
    base = os.environ.get("CHAOSLINE_TEST_BARE_IMAGE") or base_image()
    command = ["docker", "build", "--network=host", f"--build-arg=CHAOSLINE_BASE_IMAGE={base}"]
    # Under xdist, the workers after the first then find every layer in the cache.
    with (Path(tempfile.gettempdir()) / f"{FOLDER}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        built = _run([*command, "--tag", IMAGE, ROOT], env={**os.environ, "DOCKER_BUILDKIT": "0"})
    assert built.returncode == 0, built.stdout


@dataclass
class ActRun:
    succeeded: bool
    log: str
    outputs: dict


class Act:
    def __init__(self, github, folder):
        self._github, self._folder = github, folder
        self.workspace = folder / "shop"
        (self.workspace / FOLDER).mkdir(parents=True)
        for name in ("action.yml", "Dockerfile"):
            shutil.copy(ROOT / name, self.workspace / FOLDER)

    def run(self, trigger, env=(), /, **inputs):
        """One job. What it uploads is then listed by the fake GitHub, as the real one would."""
        workflow = _workflow(trigger.name, inputs)
        write_files(self._folder, {"flow.yml": workflow, "event.json": json.dumps(trigger.event)})
        variables = {
            "GITHUB_API_URL": self._github.url,
            "GITHUB_REPOSITORY": REPO["full_name"],
            "GITHUB_RUN_ID": trigger.run["id"],
            "GITHUB_REF": trigger.ref,
            "SHA_REF": trigger.sha,
            "CHAOSLINE_BASE_IMAGE": base_image(),
            **dict(env),
        }
        options = {
            "workflows": self._folder / "flow.yml",
            "eventpath": self._folder / "event.json",
            "platform": f"ubuntu-latest={base_image()}",
            "pull": "false",
            "rebuild": "false",
            "rm": "true",
            "no-cache-server": "true",
            "secret": f"GITHUB_TOKEN={self._github.token(trigger.permissions)}",
            "artifact-server-path": self._folder / "artifacts",
            "artifact-server-addr": "127.0.0.1",
            "artifact-server-port": _free_port(),
            "container-daemon-socket": os.environ.get("DOCKER_HOST", "/var/run/docker.sock"),
        }
        command = ["act", trigger.name, *(f"--{name}={value}" for name, value in options.items())]
        command += [f"--env={name}={value}" for name, value in variables.items()]
        home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(self._folder))
        env = {**os.environ, **home, "ACT_DISABLE_VERSION_CHECK": "1"}
        done = _run(command, cwd=self.workspace, env=env)
        outputs = _OUTPUTS.search(done.stdout)
        assert outputs, done.stdout
        for path in (self._folder / "artifacts" / str(trigger.run["id"])).glob("*/*.zip"):
            self._github.artifacts.add(path.stem, trigger.run["id"], path.read_bytes())
        return ActRun(done.returncode == 0, done.stdout, json.loads(outputs[1]))


def _workflow(event, inputs):
    gate = {"id": "gate", "uses": f"./{FOLDER}"}
    gate["with"] = {name.replace("_", "-"): value for name, value in inputs.items()}
    show = {"if": "always()", "run": "echo outputs: $OUTPUTS"}
    show["env"] = {"OUTPUTS": "${{ toJSON(steps.gate.outputs) }}"}
    # act does not download this action: it copies the working directory in its place.
    steps = [{"uses": "actions/checkout@v7"}, gate, show]
    job = {"runs-on": "ubuntu-latest", "steps": steps}
    # act names its containers after the workflow, and tests run side by side.
    return yaml.safe_dump({"name": uuid.uuid4().hex[:8], "on": event, "jobs": {"chaos": job}})


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _run(command, **options):
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **options,
    )
