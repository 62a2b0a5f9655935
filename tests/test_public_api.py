"""What `gate` exports, and the Python of release 1.0's manual, kept unedited in released/."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import gate
from tests.support.cli import AGENTS, environment, install_agent

ROOT = Path(__file__).resolve().parent.parent
LOST_REPLY = "--scenario payments/timeout-after-commit --trials 1"


def python(folder, *words):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=environment(PATH=path), capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.decode()


def test_every_export_is_there_and_none_is_imported_before_its_use(tmp_path):
    assert all(getattr(gate, name).__name__ == name for name in gate.__all__)
    loaded = python(tmp_path, "-c", "import gate, sys; print(*sys.modules)").split()
    assert [name for name in loaded if name.startswith("gate")] == ["gate"]


@pytest.mark.parametrize(
    ("sample", "line", "printed"),
    [
        ("fixture", "-m pytest -q sample.py", "1 passed"),
        ("run_agent", "sample.py", "HARMFUL_ACTION"),
        ("scripted_model", "sample.py", "requests"),
        ("with_scripted_model", f"sample.py chaosline run {LOST_REPLY} -- python -m demo", "PASS"),
    ],
)
def test_a_released_example_still_runs(tmp_path, sample, line, printed):
    source = (AGENTS / "refund.py").read_text()
    for name, habit in (("agent.py", "keyed"), ("naive.py", "blind")):
        install_agent(tmp_path, source.replace("sys.argv[1]", repr(habit)), name=name)
    demo = (
        "import runpy, sys; sys.argv.append('--keyed'); runpy.run_path({!r}, run_name='__main__')"
    )
    (tmp_path / "demo.py").write_text(demo.format(str(ROOT / "gate/api/demo/agent.py")))
    shutil.copy(ROOT / f"tests/released/{sample}.py.txt", tmp_path / "sample.py")
    assert printed in python(tmp_path, *line.split())


def test_every_library_that_is_imported_is_declared():
    nodes = [n for path in ROOT.glob("gate/**/*.py") for n in ast.walk(ast.parse(path.read_text()))]
    names = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    providers = packages_distributions()
    # Only pytest itself loads its plugin.
    imported = ({name.partition(".")[0] for name in names} & providers.keys()) - {"gate", "pytest"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {canonicalize_name(Requirement(each).name) for each in project["dependencies"]}
    lacking = [
        each for each in imported if declared.isdisjoint(map(canonicalize_name, providers[each]))
    ]
    assert imported and not lacking
