"""Python projects: pip, uv and Poetry."""

import posixpath
import re
import tomllib
from collections.abc import Collection
from functools import reduce
from pathlib import Path
from typing import Any

from gate.core.errors import SetupError
from gate.core.files import read_text
from gate.core.loose import object_at
from gate.sandbox.detect.recipe import DEFAULT_PYTHON, VENV, WORKSPACE, Recipe

_PIP = ["python", "-m", "pip", "install", "--quiet"]
_UV_SYNC = ["uv", "sync", "--no-cache", "--compile-bytecode", "--inexact"]
_REQUIREMENTS = ("requirements.txt", "requirements/prod.txt", "requirements/base.txt")
_SETTINGS = ("pyproject.toml", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml")
_INCLUDE = re.compile(r"^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)", re.MULTILINE)
_LOCAL_REQUIREMENT = re.compile(
    r"^\s*(-e|--editable|-f|--find-links|\.|[\w-]+/)|file:|\.(whl|zip|tar\.gz)\b", re.MULTILINE
)
_LOCAL_SOURCE = re.compile(r"[{,]\s*(path|workspace)\s*=|\.uv\.workspace\]|file:|\{root:uri\}")
_VERSIONS = (DEFAULT_PYTHON, "3.13", "3.11", "3.14", "3.10", "3.9")


def add_project(recipe: Recipe, root: Path, folder: str, programs: Collection[str]) -> None:
    """Add what the Python project in `folder` needs, if there is one."""
    here = root / folder
    text = read_text(here / "pyproject.toml") if (here / "pyproject.toml").is_file() else ""
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{here / 'pyproject.toml'} is not valid TOML: {error}.") from error
    project, poetry = _table(settings, "project"), _table(settings, "tool", "poetry")
    recipe.python_version = _version(here, project, poetry) or recipe.python_version
    manager = _manager(here, settings, programs)
    needs_sources = bool(_LOCAL_SOURCE.search(text))
    declared = _declares_dependencies(settings, manager)
    if declared:
        recipe.managers.append(manager)
        recipe.need(manager.lower())
        if manager != "pip":
            recipe.add_manifests(root, (posixpath.join(folder, name) for name in _SETTINGS))
        _add_declared(recipe, here, folder, manager, project, needs_sources)
    if manager == "pip" or not declared:
        _add_requirements(recipe, root, folder)
    if not (project or poetry) and (here / "setup.py").is_file():
        recipe.managers.append("pip")
        recipe.need("pip")
        recipe.install(folder, [*_PIP, "--editable", "."], cached=False)
    elif project or poetry:
        _add_own_package(recipe, here, folder, settings, declared)


def add_separate_project(recipe: Recipe, root: Path, folder: str) -> None:
    """A uv project with its own environment, so that its versions do not replace the agent's."""
    recipe.managers.append("uv")
    recipe.need("uv")
    recipe.separate_projects.append(folder)
    sync = ["env", "UV_PROJECT_ENVIRONMENT=.venv", *_UV_SYNC]
    if not _LOCAL_SOURCE.search(text := read_text(root / folder / "pyproject.toml")):
        recipe.add_manifests(root, (posixpath.join(folder, name) for name in _SETTINGS))
        if "dynamic" not in text:
            recipe.install(folder, [*sync, "--no-install-project"], cached=True)
    recipe.install(folder, sync, cached=False)


def install_requirements(recipe: Recipe) -> None:
    """In one go where that resolves, or a server's would upgrade packages under the agent."""
    together = [word for each in recipe.requirements for word in each]
    joint, *apart = (
        recipe.in_folder("", ["install_packages", *_PIP, *words])
        for words in (together, *recipe.requirements)
    )
    if apart:
        recipe.cached.append(f"{joint} || ({' && '.join(apart)})" if apart[1:] else joint)


def link_environments(recipe: Recipe, root: Path, folders: Collection[str]) -> None:
    """Beside a separate project, uv looks for each other's environment in its own folder too."""
    for folder in folders if recipe.separate_projects else ():
        shares = folder and folder not in recipe.separate_projects
        if shares and (root / folder / "pyproject.toml").is_file():
            recipe.each_run.append(recipe.in_folder(folder, ["ln", "-sfn", VENV, ".venv"]))


def _table(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    return reduce(object_at, keys, settings)


def _manager(here: Path, settings: dict[str, Any], programs: Collection[str]) -> str:
    """The one that the command names, else the one whose lock file or settings are here."""
    tools, has_project = _table(settings, "tool"), "project" in settings
    signs = (
        ("uv", "uv" in programs and has_project),
        ("Poetry", "poetry" in programs and (has_project or "poetry" in tools)),
        ("uv", (here / "uv.lock").is_file() and bool(settings)),
        ("Poetry", (here / "poetry.lock").is_file() and bool(settings)),
        ("Poetry", "poetry" in tools),
        ("uv", "uv" in tools and has_project),
    )
    return next((name for name, found in signs if found), "pip")


def _declares_dependencies(settings: dict[str, Any], manager: str) -> bool:
    project, poetry = _table(settings, "project"), _table(settings, "tool", "poetry")
    if project.get("dependencies") or "dependencies" in project.get("dynamic", ()):
        return True
    uv = _table(settings, "tool", "uv")
    return manager != "pip" and bool(
        any(_table(settings, "dependency-groups").values())
        or uv.get("dev-dependencies")
        or uv.get("workspace")
        or _table(poetry, "dependencies").keys() - {"python"}
        or poetry.get("group")
        or poetry.get("dev-dependencies")
    )


def _add_declared(
    recipe: Recipe,
    here: Path,
    folder: str,
    manager: str,
    project: dict[str, Any],
    needs_sources: bool,
) -> None:
    dynamic = project.get("dynamic", ())
    if manager == "Poetry":
        command = ["env", "POETRY_VIRTUALENVS_CREATE=false", "poetry", "install", "--no-root"]
    elif manager == "uv":
        command = [*_UV_SYNC]
        command.append("--all-packages" if needs_sources else "--no-install-project")
        # Checking a lock file against dynamic fields means building the project.
        if dynamic and (here / "uv.lock").is_file():
            command.append("--frozen")
        elif dynamic:
            needs_sources = True
    elif "dependencies" in dynamic or needs_sources:
        command, needs_sources = [*_PIP, "--editable", "."], True
    else:
        recipe.requirements.append([*map(str, project["dependencies"])])
        return
    recipe.install(folder, command, cached=not needs_sources)


def _add_requirements(recipe: Recipe, root: Path, folder: str) -> None:
    first = next((name for name in _REQUIREMENTS if (root / folder / name).is_file()), None)
    if first is None:
        return
    names, text = [posixpath.join(folder, first)], ""
    for name in names:
        content = re.sub(r"(^|\s)#.*", "", read_text(root / name))
        text += f"{content}\n"
        for included in _INCLUDE.findall(content):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), included))
            if path not in names and not path.startswith(("/", "../")) and (root / path).is_file():
                names.append(path)
    if text.strip():
        recipe.managers.append("pip")
        recipe.need("pip")
        recipe.add_manifests(root, names)
        if _LOCAL_REQUIREMENT.search(text):
            recipe.install(folder, [*_PIP, "--requirement", first], cached=False)
        else:
            recipe.requirements.append(["--requirement", names[0]])


def _add_own_package(
    recipe: Recipe, here: Path, folder: str, settings: dict[str, Any], declared: bool
) -> None:
    """Make the project's own modules importable, and its scripts runnable."""
    project, poetry = _table(settings, "project"), _table(settings, "tool", "poetry")
    places = [folder, posixpath.join(folder, "src")] if (here / "src").is_dir() else [folder]
    recipe.import_paths += [posixpath.normpath(f"{WORKSPACE}/{place}") for place in places]
    is_package = (
        "build-system" in settings
        and poetry.get("package-mode") is not False
        and _table(settings, "tool", "uv").get("package") is not False
    )
    if not (project.get("scripts") or poetry.get("scripts") or (is_package and declared)):
        return
    if recipe.needs("uv"):
        command = ["uv", "pip", "install", "--no-cache", "--no-deps", "--editable", "."]
    elif recipe.needs("poetry"):
        command = ["poetry", "install", "--only-root"]
    else:
        recipe.need("pip")
        command = [*_PIP, "--no-deps", "--editable", "."]
    # Many an application has a build section that nobody ever ran, and needs none.
    excuse = "chaosline: The project itself did not install, so it runs from its source folder"
    recipe.each_run.append(f"{recipe.in_folder(folder, command)} || echo {excuse}")


def _version(here: Path, project: dict[str, Any], poetry: dict[str, Any]) -> str | None:
    pin = here / ".python-version"
    pinned = re.search(r"\b3\.\d+", read_text(pin)) if pin.is_file() else None
    if pinned and int(pinned[0][2:]) >= 9:
        return pinned[0]
    wanted = project.get("requires-python") or _table(poetry, "dependencies").get("python")
    if not isinstance(wanted, str):
        return None
    return next(
        (v for v in _VERSIONS if any(_allows(part, v) for part in wanted.split("||"))), None
    )


def _allows(constraint: str, version: str) -> bool:
    """Whether the newest release of a minor version can meet a PEP 440 or Poetry constraint."""
    ours = int(version[2:])
    for operator, minor, patch in re.findall(r"([<>=!~^]*)\s*\b3\.(\d+)(\.[\d*]+)?", constraint):
        theirs = int(minor)
        met = {
            ">=": ours >= theirs,
            ">": ours >= theirs,
            "^": ours >= theirs,
            "~=": ours == theirs if patch else ours >= theirs,
            "<": ours < theirs,
            "<=": ours <= theirs,
            "!=": ours != theirs or patch != ".*",
        }
        if not met.get(operator, ours == theirs):
            return False
    return True
