"""What a server is given: its settings with `${NAME}` filled in, and none of our credentials."""

import os
import re
from collections.abc import Collection, Mapping

from gate.core.errors import SetupError
from gate.core.secrets import Secrets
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


def expanded(spec: ServerSpec, workspace: str) -> ServerSpec:
    """Fill in each reference as editors do. Raises `SetupError` for a variable that is not set."""

    def lookup(found: re.Match[str]) -> str:
        source, name, default = found.groups()
        if name in _THE_WORKSPACE:
            return workspace
        name = name.upper().replace("-", "_") if source == "input" else name
        name = "HOME" if name == "userHome" else name
        if name not in os.environ and default is None:
            raise SetupError(
                f"The server {spec.name!r} needs the variable {name}, which is not set. "
                "Set it where Chaosline runs."
            )
        return os.environ.get(name) or default or ""

    def fill(text: str) -> str:
        return _REFERENCE.sub(lookup, text)

    def fill_script(text: str) -> str:
        """The shell fills in what we do not know, and what the server's own `env` sets."""
        known = {*os.environ, *_THE_WORKSPACE} - {*spec.env, "PATH", "HOME"}
        return _REFERENCE.sub(lambda found: lookup(found) if found[2] in known else found[0], text)

    words = zip(("", *spec.command), spec.command, strict=False)
    command = tuple(fill_script(word) if flag == "-c" else fill(word) for flag, word in words)
    env = {name: fill(value) for name, value in spec.env.items()}
    for package, (name, file) in _STATE_FILES.items():
        if any(package in word for word in command):
            env[name] = os.path.join(workspace, env.get(name) or file)  # noqa: PTH118
    changes = {
        "command": command,
        "env": env,
        "cwd": spec.cwd and fill(spec.cwd),
        "url": spec.url and fill(spec.url),
        "headers": {name: fill(value) for name, value in spec.headers.items()},
    }
    return spec.model_copy(update=changes)


def _is_plain(name: str, value: str) -> bool:
    secrets = Secrets()
    secrets.add_environment({name: value})
    return not secrets and not _LEADS_TO_CREDENTIALS.match(name)
