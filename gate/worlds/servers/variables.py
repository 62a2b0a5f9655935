"""What a server is given: its settings with `${NAME}` filled in, and none of our credentials."""

import itertools
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from gate.core.errors import SetupError
from gate.core.secrets import PLACEHOLDER, Secrets
from gate.worlds.servers.spec import ServerSpec

_REFERENCE = re.compile(r"\$\{(?:(env|input):)?([A-Za-z_][\w-]*)(?::-([^}]*))?\}")
_THE_WORKSPACE = ("workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR", "PWD")
_LEADS_TO_CREDENTIALS = re.compile(
    r"ACTIONS_|INPUT_|SSH_AUTH_SOCK$|\w+_ASKPASS$|KUBECONFIG$|AWS_PROFILE$"
    r"|\w*(?:CREDENTIALS?|(?:TOKEN|CREDENTIALS|SECRET|PASSWORD)_FILE)$"
)
_STATE_FILES = {"server-memory": ("MEMORY_FILE_PATH", "memory.jsonl")}
"""Published servers that would keep their state beside their code, which all trials share."""


def without_credentials(env: Mapping[str, str], kept: Collection[str] = ()) -> dict[str, str]:
    """`kept` names those that the user has passed on purpose."""
    return {name: value for name, value in env.items() if name in kept or _is_plain(name, value)}


def withholding(spec: ServerSpec, is_ours: Callable[[str], bool]) -> ServerSpec:
    """With a placeholder for each reference to a credential of ours. The agent could read it."""

    def replace(found: re.Match[str]) -> str:
        return PLACEHOLDER if is_ours(_variable(found)) else found[0]

    return edited(spec, lambda text: _REFERENCE.sub(replace, text))


def expanded(spec: ServerSpec, workspace: str) -> ServerSpec:
    """Fill in each reference as editors do. Raises `SetupError` for a variable that is not set."""
    scripts = {word for flag, word in itertools.pairwise(spec.command) if flag == "-c"}

    def lookup(found: re.Match[str]) -> str:
        name, default = _variable(found), found[3]
        if name in _THE_WORKSPACE:
            return workspace
        is_the_shells = name not in os.environ or name in (*spec.env, "PATH", "HOME")
        if found.string in scripts and is_the_shells:
            return found[0]
        if name not in os.environ and default is None:
            raise SetupError(
                f"The server {spec.name!r} needs the variable {name}, which is not set. "
                "Set it where Chaosline runs. In Docker a made-up credential will do."
            )
        return os.environ.get(name) or default or ""

    filled = edited(spec, lambda text: _REFERENCE.sub(lookup, text))
    state_files = {
        name: str(Path(workspace, filled.env.get(name) or file))
        for package, (name, file) in _STATE_FILES.items()
        if package in " ".join(filled.command)
    }
    return filled.model_copy(update={"env": filled.env | state_files})


def edited(spec: ServerSpec, edit: Callable[[str], str]) -> ServerSpec:
    """With `edit` applied to each text that says how to start or reach the server."""
    changes = {
        "command": tuple(map(edit, spec.command)),
        "env": {name: edit(value) for name, value in spec.env.items()},
        "cwd": spec.cwd and edit(spec.cwd),
        "url": spec.url and edit(spec.url),
        "headers": {name: edit(value) for name, value in spec.headers.items()},
    }
    return spec.model_copy(update=changes)


def _variable(reference: re.Match[str]) -> str:
    source, name = reference[1], reference[2]
    if source == "input":
        return name.upper().replace("-", "_")
    return "HOME" if name == "userHome" else name


def _is_plain(name: str, value: str) -> bool:
    secrets = Secrets()
    secrets.add_environment({name: value})
    return not secrets and not _LEADS_TO_CREDENTIALS.match(name)
