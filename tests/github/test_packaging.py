"""action.yml, the lock file, the workflows and the manual agree with the code."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gate.github.event import read_event
from gate.github.inputs import read_inputs, read_settings
from scripts.generate import generated
from tests.support.action import commit_files, git, push
from tests.support.reports import report

ROOT = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
COMMAND_LINE_ONLY = ("mcp", "rich", "typer")
WORKFLOWS = sorted([*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/workflows/*.yml")])


def test_the_lock_pins_every_dependency_exactly_and_names_no_address():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = [re.fullmatch(r"([\w-]+)==([\w.]+)", line) for line in lines if line[0] != "#"]
    assert all(pins)
    pinned = dict(pin.groups() for pin in pins)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"]):
        if wanted.name in COMMAND_LINE_ONLY:
            continue
        version = pinned.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"Refresh requirements.lock for {wanted}."


def test_the_code_reads_just_the_declared_inputs_with_the_declared_defaults(github, runner):
    asked = set()

    class Watched(dict):
        def get(self, key, default=None):
            asked.add(key)
            return super().get(key, default)

    def read(**inputs):
        env = Watched(runner.env(trigger, command="agent", github_token="t", **inputs))
        event = read_event(env)
        return read_inputs(env, event), read_settings(env, event)

    trigger = push(github, github.add_commit())
    defaults = {name: each.get("default", "") for name, each in ACTION["inputs"].items()}
    del defaults["command"], defaults["github-token"]
    assert read(**defaults) == read()
    names = {key[6:].lower().replace("_", "-") for key in asked if key.startswith("INPUT_")}
    assert names == set(ACTION["inputs"])


def test_the_declared_outputs_are_set(github, runner):
    outcome = runner.deliver(push(github, github.add_commit()), report({"payments/a": "S"}))
    assert set(outcome.outputs) == set(ACTION["outputs"])


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text() != text]
    assert not stale, "Run `python -m scripts.generate`."


def test_the_manual_has_a_row_for_every_output():
    rows = re.findall(r"^\| `([\w-]+)` \|", (ROOT / "docs/action.md").read_text(), re.MULTILINE)
    assert set(ACTION["outputs"]) <= set(rows)


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_workflow_gives_only_declared_inputs(path):
    jobs = yaml.safe_load(path.read_text())["jobs"].values()
    for step in (step for job in jobs for step in job.get("steps", ())):
        if re.fullmatch(r"\./|.*/chaosline-action@.*", step.get("uses", "")):
            assert set(step["with"]) <= set(ACTION["inputs"])


@pytest.mark.parametrize(
    ("digest", "image"), [("", "Dockerfile"), ("sha256:1", "docker://host/action@sha256:1")]
)
def test_a_release_moves_the_major_tag_with_or_without_an_image(tmp_path, digest, image):
    clone, origin = tmp_path / "clone", tmp_path / "origin"
    git(tmp_path, "init", "--bare", origin)
    commit_files(
        clone, {"action.yml": (ROOT / "action.yml").read_text(), ".github/workflows/a.yml": ""}
    )
    git(clone, "remote", "add", "origin", origin)
    git(clone, "tag", "v1.2.3")
    release = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())
    script = release["jobs"]["publish"]["steps"][-1]["run"]
    env = {"GITHUB_REF_NAME": "v1.2.3", "IMAGE": "host/action", "DIGEST": digest}
    subprocess.run(["bash", "-ec", script], cwd=clone, env=os.environ | env, check=True)
    assert yaml.safe_load(git(origin, "show", "v1:action.yml"))["runs"]["image"] == image
    assert git(origin, "log", "--format=", "--name-only", "v1").split() == ["action.yml"]


@pytest.mark.act
def test_every_workflow_is_clean_under_actionlint():
    done = subprocess.run(["actionlint", *WORKFLOWS], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
