"""How to build a workspace's image, as shell lines that call on containers/install.sh."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gate.sandbox.inside.adopt import HOME
from gate.sandbox.workspace.listing import unreadable

WORKSPACE = "/workspace"
VENV = f"{WORKSPACE}/.venv"
NODE_FOLDER = "/opt/chaosline-node"
DEFAULT_PYTHON = "3.12"
_TOOL_FOLDERS = f"/opt/chaosline-tools/bin:{NODE_FOLDER}/local/bin"


@dataclass
class Recipe:
    workspace: str = WORKSPACE
    python_version: str = DEFAULT_PYTHON
    node_version: str | None = None
    managers: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    """Lines that install runtimes and package managers."""
    cached: list[str] = field(default_factory=list)
    """Lines that see only `manifests`, and run again only when those change."""
    each_run: list[str] = field(default_factory=list)
    """Lines that need the whole workspace."""
    manifests: dict[str, bytes] = field(default_factory=dict)
    requirements: list[list[str]] = field(default_factory=list)
    """Each project's arguments for pip."""
    import_paths: list[str] = field(default_factory=list)
    separate_projects: list[str] = field(default_factory=list)
    """The folders that have a virtual environment of their own."""
    installs_node_modules: bool = False
    logins: dict[str, bytes] = field(default_factory=dict)
    """Files that let an install into a private registry. No layer keeps them."""

    @property
    def python_image(self) -> str:
        return f"python:{self.python_version}-slim"

    @property
    def node_image(self) -> str | None:
        return f"node:{self.node_version}-slim" if self.node_version else None

    @property
    def summary(self) -> str:
        if self.managers:
            return f"the {' and '.join(dict.fromkeys(self.managers))} dependencies"
        return f"{'Node and Python' if self.node_version else 'Python'} with no dependencies"

    def need(self, tool: str, *arguments: str) -> None:
        if (line := shlex.join([f"need_{tool}", *arguments])) not in self.tools:
            self.tools.append(line)

    def needs(self, tool: str) -> bool:
        return any(line == f"need_{tool}" or f" {tool} " in line for line in self.tools)

    def install(self, folder: str, command: list[str], *, cached: bool) -> None:
        lines = self.cached if cached else self.each_run
        lines.append(self.in_folder(folder, ["install_packages", *command]))

    def in_folder(self, folder: str, command: list[str]) -> str:
        return f"(enter {shlex.quote(f'{self.workspace}/{folder}')} && {shlex.join(command)})"

    def add_manifests(self, root: Path, names: Iterable[str]) -> None:
        self.manifests |= _read(root, names)

    def add_logins(self, root: Path, names: Iterable[str]) -> None:
        self.logins |= _read(root, names)

    def environment(self, path: str) -> dict[str, str]:
        """What both the build and the agent run with, given the base image's PATH."""
        env = {
            "PATH": f"{VENV}/bin:{_TOOL_FOLDERS}:{path}:{WORKSPACE}/node_modules/.bin",
            "VIRTUAL_ENV": VENV,
        }
        if self.needs("uv"):
            env["UV_PROJECT_ENVIRONMENT"] = VENV
            env["UV_PYTHON"] = f"{VENV}/bin/python"
            env["UV_PYTHON_DOWNLOADS"] = "never"
            env["UV_CACHE_DIR"] = f"{HOME}/.cache/uv"
        if self.needs("pnpm"):
            env["npm_config_manage_package_manager_versions"] = "false"
        return env

    def download_environment(self, path: str) -> dict[str, str]:
        """The same for a user's own image, to which only fetched packages are added."""
        env = {"PATH": f"{path}:{_TOOL_FOLDERS}"}
        if self.needs("uv"):
            env["UV_CACHE_DIR"] = f"{HOME}/.cache/uv"
            env["UV_PYTHON_INSTALL_DIR"] = f"{HOME}/.cache/python"
        if self.needs("npm"):
            env["npm_config_cache"] = f"{HOME}/.npm"
        return env

    def download_script(self, path: str) -> str:
        start = [
            *_exports(self.download_environment(path)),
            f"mkdir -p {HOME} {shlex.quote(self.workspace)}",
        ]
        return "\n".join([*start, *self.tools, *self.cached, "clean_up", f"chmod -R a+rwX {HOME}"])

    def offline_environment(self) -> dict[str, str]:
        """Keeps package managers from reaching for a network that a cell does not have."""
        env = {"PYTHONPATH": ":".join(self.import_paths)} if self.import_paths else {}
        if self.needs("uv"):
            env |= {"UV_NO_SYNC": "1", "UV_OFFLINE": "1"}
        if self.separate_projects:
            env["UV_PROJECT_ENVIRONMENT"] = ".venv"
        if self.node_version or self.needs("npm"):
            env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
        if self.needs("pnpm"):
            env["npm_config_verify_deps_before_run"] = "false"
        return env

    def script(
        self, lines: list[str], path: str, lent: Iterable[str], last_command: list[str]
    ) -> str:
        """`lent` are files of the workspace that are removed again once `lines` have run."""
        # Poetry would count the system's packages as the project's, and try to change them.
        sharing = "" if self.needs("poetry") else " --system-site-packages"
        start = [*_exports(self.environment(path)), f"make_venv {VENV}{sharing}"]
        clean_up = shlex.join(["clean_up", *(f"{WORKSPACE}/{name}" for name in lent)])
        return "\n".join([*start, *lines, clean_up, shlex.join(last_command)])


def _read(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        path = root / name
        try:
            # A link out of the workspace must not carry a file of this machine into the image.
            if path.is_file() and path.resolve().is_relative_to(root):
                files[name] = path.read_bytes()
        except OSError as error:
            raise unreadable(path, error) from error
    return files


def _exports(env: dict[str, str]) -> list[str]:
    return [f"export {name}={shlex.quote(value)}" for name, value in env.items()]
