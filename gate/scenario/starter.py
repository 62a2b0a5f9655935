"""The files that `chaosline init` gives a project."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from gate.scenario.folders import PROJECT_FOLDER
from gate.scenario.schema import SCHEMA_FILE, schema_text

STARTER_ID = "custom/starter"
WORKFLOW = Path(".github/workflows/chaosline.yml")

_SCENARIO = Path(PROJECT_FOLDER, f"{STARTER_ID}.yaml")
_SERVERS = {"python": ("python3", "starter_server.py"), "node": ("node", "starter_server.mjs")}
_PYTHON_MARKS = ("pyproject.toml", "requirements.txt", "setup.py")
_AGENTS = {
    "python": ("agent.py", "main.py", "src/agent.py", "src/main.py", "app.py"),
    "node": ("agent.js", "agent.mjs", "index.js", "index.mjs", "src/agent.js", "src/index.js"),
}


def language_of(project: Path) -> str:
    """`node` for a project with signs of Node and none of Python, else `python`."""
    signs = {
        "python": (*_PYTHON_MARKS, *_AGENTS["python"]),
        "node": ("package.json", *_AGENTS["node"]),
    }
    found = (
        one for one, names in signs.items() if any((project / name).exists() for name in names)
    )
    return next(found, "python")


def likely_command(project: Path, language: str) -> tuple[str, bool]:
    """The agent's command, and whether the file that it names exists."""
    script = next((name for name in _AGENTS[language] if (project / name).is_file()), None)
    return f"{language} {script or _AGENTS[language][0]}", script is not None


def server_command(language: str) -> tuple[str, str]:
    """The program and the script of the starter's tool server."""
    program, name = _SERVERS[language]
    return program, _SCENARIO.with_name(name).as_posix()


def starter_files(language: str) -> dict[Path, str]:
    """Each file's text, by its path within the project."""
    program, server = server_command(language)
    return {
        _SCENARIO: _filled("starter.yaml", PROGRAM=program, SERVER=server),
        Path(server): _filled(Path(server).name),
        Path(PROJECT_FOLDER, SCHEMA_FILE): schema_text(),
    }


def workflow(project: Path, command: str, tasks: Sequence[str]) -> str:
    inputs = [f"command: {_text(command)}"]
    if len(tasks) > 1:
        inputs += ["task: |", *(f"  {task}" for task in tasks)]
    elif tasks:
        inputs += [f"task: {_text(tasks[0])}"]
    return _filled("workflow.yml", INPUTS=f"\n{' ' * 10}".join(inputs), BRANCHES=_branches(project))


def _filled(template: str, **values: str) -> str:
    text = (files("gate.scenario") / "templates" / template).read_text(encoding="utf-8")
    return re.sub(r"@([A-Z]+)@", lambda found: values[found[1]], text)


def _text(value: str) -> str:
    plain = re.fullmatch(r"[A-Za-z][\w./=-]*( [\w./=$,-]+)+", value)
    return value if plain else json.dumps(value, ensure_ascii=False)


def _branches(project: Path) -> str:
    """The remote's default branch when the clone knows it, or else both usual names."""
    head = project / ".git/refs/remotes/origin/HEAD"
    target = head.read_text(errors="replace").strip() if head.is_file() else ""
    branch = target.partition("refs/remotes/origin/")[2]
    return json.dumps(branch) if branch else "main, master"
