"""Where scenario files are. A built-in's path is its id, so finding one reads no other."""

import fnmatch
import os
from pathlib import Path

from gate.core.errors import UsageError
from gate.core.files import read_text, shipped
from gate.scenario.names import is_id
from gate.settings import spell

PROJECT_FOLDER = "scenarios"
IGNORE_FILE = ".chaoslineignore"
SUFFIXES = (".yaml", ".yml")


def built_in_files() -> dict[str, Path]:
    paths = shipped("scenarios").glob("*/*.yaml")
    return dict(sorted((f"{path.parent.name}/{path.stem}", path) for path in paths))


def built_in_file(scenario_id: str) -> Path | None:
    path = shipped("scenarios") / f"{scenario_id}.yaml"
    return path if is_id(scenario_id) and path.is_file() else None


def is_built_in(path: Path) -> bool:
    return path.resolve().is_relative_to(shipped("scenarios").resolve())


def own_files(scenarios_dir: Path | None = None, cwd: Path = Path()) -> list[Path]:
    """A project's own files: those of `scenarios_dir`, or else of `./scenarios` if it is there."""
    folder = cwd / (scenarios_dir or PROJECT_FOLDER)
    if scenarios_dir is None:
        return files_in(folder) if folder.is_dir() and not is_built_in(folder) else []
    if not folder.is_dir():
        raise UsageError(f"{spell('scenarios-dir')}: there is no folder {folder}.")
    return files_in(folder)


def files_in(folder: Path) -> list[Path]:
    """The YAML files at any depth, less hidden ones and those that the ignore file names."""
    ignored = [".*", "node_modules", *_ignore_patterns(folder / IGNORE_FILE)]

    def wanted(path: Path) -> bool:
        spellings = (path.name, path.relative_to(folder).as_posix())
        return not any(fnmatch.filter(spellings, pattern) for pattern in ignored)

    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from error

    found: list[Path] = []
    seen = {folder.resolve()}
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in sorted(folders) if wanted(Path(root, name))]
        folders[:] = [name for name in folders if _first_visit(Path(root, name), seen)]
        paths = (Path(root, name) for name in names if name.lower().endswith(SUFFIXES))
        found += [path for path in paths if wanted(path)]
    return sorted(found)


def _first_visit(folder: Path, seen: set[Path]) -> bool:
    """Links may lead to a folder twice, or in a circle."""
    is_new = folder.resolve() not in seen
    seen.add(folder.resolve())
    return is_new


def _ignore_patterns(path: Path) -> list[str]:
    lines = (line.strip() for line in read_text(path).splitlines()) if path.is_file() else ()
    return [line.strip("/") for line in lines if line and not line.startswith("#")]
