"""What a pull request waits for, from the Action's start to its comment, cold and warm.

python -m bench.action [REVISION]

With a REVISION, that commit's Action is timed first, as the baseline. As a runner does, this builds
the Action's image and runs it beside the engine. Cold is a hosted runner, which has no cached layer
and here no stored report, so the base commit is run too. Warm is the same job again. The agent
needs `openai`. GitHub is a fake on loopback, and the pull of the base image is not counted.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from bench.timing import checkout
from tests.support.action import Runner, commit_files, pull_request, refund_agent
from tests.support.engine import base_image, socket_path
from tests.support.fake_github import FakeGitHub

ROOT = Path(__file__).resolve().parent.parent
INPUTS = {"command": "python3 agent.py", "tag": "smoke", "world": "payments"}
STAGES = {
    "agent's image": r"Detected ",
    "head's trials": r"copy the workspace",
    "base commit": r"Running the base commit",
    "upload and comment": r"Uploaded the artifact",
}
"""Each begins at the first line of the log that matches, in this order."""


def docker(*words: object, given: str | None = None) -> str:
    command, env = ["docker", *map(str, words)], os.environ | {"DOCKER_BUILDKIT": "0"}
    done = subprocess.run(command, input=given, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def unseen_base() -> Iterator[str]:
    """A base image on which nothing is cached. All that is built on it goes with it."""
    name = f"chaosline-bench-{uuid.uuid4().hex[:8]}"
    docker("build", "--tag", name, "-", given=f"FROM {base_image()}\nLABEL {name}=true\n")
    try:
        yield name
    finally:
        for image in dict.fromkeys(docker("images", "-q", "--filter", f"label={name}").split()):
            subprocess.run(["docker", "rmi", "--force", image], capture_output=True)


def timed_job(source: Path, base: str, folder: Path) -> Counter[str]:
    seconds, last = Counter[str](), time.monotonic()
    build = ("--network=host", f"--build-arg=CHAOSLINE_BASE_IMAGE={base}")
    docker("build", *build, "--tag", f"{base}-action", source)
    seconds["Action's image"] = time.monotonic() - last
    with closing(FakeGitHub()) as github:
        runner = Runner(github, Path(tempfile.mkdtemp(dir=folder)), None)
        files = refund_agent("keyed") | {"requirements.txt": "openai\n"}
        commits = [commit_files(runner.workspace, files | {"notes": text}) for text in "ab"]
        trigger = pull_request(github, *(github.add_commit(sha=sha) for sha in commits))
        env = runner.env(trigger, **INPUTS) | {"CHAOSLINE_BASE_IMAGE": base}
        command = ["docker", "run", "--rm", "--network=host", f"--workdir={runner.workspace}"]
        command += [f"--volume={folder}:{folder}", f"--volume={socket_path()}:/var/run/docker.sock"]
        command += [f"--env={name}={value}" for name, value in env.items()]
        stage, later, last = "start-up", list(STAGES), time.monotonic()
        with subprocess.Popen([*command, f"{base}-action"], stdout=subprocess.PIPE) as step:
            for line in map(bytes.decode, step.stdout):
                if os.environ.get("CHAOSLINE_DEBUG"):
                    print(f"{seconds.total() + time.monotonic() - last:6.1f} {line}", end="")
                if stage:
                    seconds[stage] += time.monotonic() - last
                last = time.monotonic()
                if later and re.search(STAGES[later[0]], line):
                    stage = later.pop(0)
                elif line.startswith("Commented on"):
                    stage = ""
        assert step.returncode == 0 and "run in this job" in github.comments[0]["body"]
    return seconds


def main(revisions: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        sources = {revision: stack.enter_context(checkout(revision)) for revision in revisions}
        for name, source in (sources | {"this tree": ROOT}).items():
            with unseen_base() as base:
                for state in ("cold", "warm"):
                    seconds = timed_job(source, base, Path(scratch))
                    parts = ", ".join(f"{stage} {took:.1f}" for stage, took in seconds.items())
                    print(f"{name:10} {state} {seconds.total():5.1f} s: {parts}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
