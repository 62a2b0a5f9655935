"""Node projects: npm and pnpm."""

import json
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gate.core.errors import SetupError
from gate.core.files import read_text
from gate.core.loose import object_at
from gate.sandbox.detect.recipe import Recipe

DEFAULT_NODE = 22
_DEFAULT_PNPM = "10"
_NPM_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
_MANIFESTS = ("package.json", *_NPM_LOCKS, "yarn.lock", "pnpm-lock.yaml", ".pnpmfile.cjs")
_GROUPS = ("dependencies", "devDependencies", "optionalDependencies")
_INSTALL_HOOKS = {"preinstall", "install", "postinstall", "prepare"}
_LOCAL_VERSION = ("file:", "link:", "workspace:", ".", "/")


def add_project(recipe: Recipe, root: Path, folder: str, programs: Collection[str]) -> bool:
    """Add what the Node project in `folder` needs. Returns whether that covers its subfolders."""
    here = root / folder
    if not (here / "package.json").is_file():
        return False
    package = _read_package(here / "package.json")
    versions = [str(v) for group in _GROUPS for v in object_at(package, group).values()]
    has_members = bool(package.get("workspaces")) or (here / "pnpm-workspace.yaml").is_file()
    pnpm = _pnpm_version(here, package, programs)
    if pnpm and "pnpm" in programs:
        recipe.need("node_tool", "pnpm", pnpm)
    if not (versions or has_members):
        return False
    recipe.node_version = recipe.node_version or version(here)
    recipe.managers.append("pnpm" if pnpm else "npm")
    recipe.installs_node_modules = True
    if pnpm:
        recipe.need("node_tool", "pnpm", pnpm)
        command = ["pnpm", "install", "--no-frozen-lockfile", "--prod=false"]
    else:
        recipe.need("npm")
        # Unlike `npm ci`, this also serves a lock file that is a little behind.
        command = ["npm", "install", "--include=dev"]
    needs_sources = (
        has_members
        or any(wanted.startswith(_LOCAL_VERSION) for wanted in versions)
        or bool(_INSTALL_HOOKS & object_at(package, "scripts").keys())
        or "patchedDependencies" in object_at(package, "pnpm")
    )
    if not needs_sources:
        recipe.add_manifests(root, (posixpath.join(folder, name) for name in _MANIFESTS))
    recipe.install(folder, command, cached=not needs_sources)
    return has_members


def scripts(here: Path) -> dict[str, str]:
    listed = object_at(_read_package(here / "package.json"), "scripts")
    return {name: str(line) for name, line in listed.items()}


def add_build(recipe: Recipe, root: Path, folder: str, unbuilt: Collection[str]) -> None:
    """Run the folder's `build` script for a program below it, unless an outer one has made that."""
    missing = [name for name in unbuilt if Path(name).is_relative_to(folder)]
    if missing and "build" in scripts(root / folder):
        recipe.need("npm")
        paths = [f"{recipe.workspace}/{name}" for name in missing]
        recipe.install(folder, ["build_missing", *paths], cached=False)


def version(here: Path) -> str:
    """The major version that the project pins, or the default if its `engines` allow that."""
    for pin in (here / ".nvmrc", here / ".node-version"):
        if pin.is_file() and (pinned := re.match(r"\s*v?(\d+)", read_text(pin))):
            return pinned[1]
    package = _read_package(here / "package.json")
    wanted = str(object_at(package, "engines").get("node", ""))
    majors = [int(major) for major in re.findall(r"(?<![\d.<])(?<!< )(\d+)", wanted)]
    open_ended = ">" in wanted and "<" not in wanted
    if not majors or DEFAULT_NODE in majors or (open_ended and min(majors) < DEFAULT_NODE):
        return str(DEFAULT_NODE)
    return str(max(majors))


def _pnpm_version(here: Path, package: dict[str, Any], programs: Collection[str]) -> str | None:
    if pinned := re.match(r"pnpm@([\w.-]+)", str(package.get("packageManager", ""))):
        return pinned[1]
    lock = here / "pnpm-lock.yaml"
    if lock.is_file():
        lock_format = re.search(r"lockfileVersion: *['\"]?(\d+)", read_text(lock))
        return {"5": "7", "6": "8"}.get(lock_format[1] if lock_format else "", _DEFAULT_PNPM)
    uses_pnpm = "pnpm" in programs or (here / "pnpm-workspace.yaml").is_file()
    return _DEFAULT_PNPM if uses_pnpm else None


def _read_package(path: Path) -> dict[str, Any]:
    try:
        package = json.loads(read_text(path)) if path.is_file() else {}
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(package, dict):
        raise SetupError(f"{path} must hold a JSON object.")
    return package
