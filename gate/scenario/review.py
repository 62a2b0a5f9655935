"""What `validate` finds: each file's problems, and what a run of it would start or contact."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gate.core.errors import UsageError
from gate.scenario.folders import PROJECT_FOLDER, built_in_file, files_in
from gate.scenario.load import Checked, check_file, check_folder
from gate.scenario.problems import Problem


@dataclass(frozen=True)
class FileReview:
    file: str
    id: str | None
    valid: bool
    commands: list[str]
    """As shell lines, inherited ones included. A file with errors runs nothing."""
    urls: list[str]


@dataclass(frozen=True)
class Review:
    files: list[FileReview]
    errors: list[Problem]
    warnings: list[Problem]

    @property
    def valid(self) -> bool:
        return all(file.valid for file in self.files)

    def to_json(self) -> dict[str, Any]:
        return {
            "valid": self.valid,
            "errors": [asdict(problem) for problem in self.errors],
            "warnings": [asdict(problem) for problem in self.warnings],
            "runsCommands": list(dict.fromkeys(c for file in self.files for c in file.commands)),
            "connectsTo": list(dict.fromkeys(url for file in self.files for url in file.urls)),
            "files": [
                {
                    "file": file.file,
                    "id": file.id,
                    "valid": file.valid,
                    "runsCommands": file.commands,
                    "connectsTo": file.urls,
                }
                for file in self.files
            ],
        }


def review(paths: Sequence[Path], *, strict: bool) -> Review:
    """Check files, folders and built-in ids; with none, ./scenarios. Nothing is started."""
    if not paths and not Path(PROJECT_FOLDER).is_dir():
        raise UsageError("There is no ./scenarios folder. Name a file, or run `chaosline init`.")
    files = [one for path in dict.fromkeys(paths or [Path(PROJECT_FOLDER)]) for one in _check(path)]
    return Review(
        [_review(checked, strict) for checked in files],
        [problem for checked in files for problem in checked.problems.in_order()],
        [problem for checked in files for problem in checked.problems.warnings],
    )


def _check(path: Path) -> list[Checked]:
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it takes any name
        built_in = None if os.path.lexists(path) else built_in_file(path.as_posix())
        return [check_file(built_in or path)]
    if found := files_in(path):
        return check_folder(found)
    raise UsageError(f"There is no .yaml or .yml file in {path}. `chaosline new` writes one.")


def _review(checked: Checked, strict: bool) -> FileReview:
    if checked.scenario is None:
        return FileReview(checked.problems.file, checked.id, valid=False, commands=[], urls=[])
    # These load the models, which a file that is refused need not wait for.
    from gate.scenario.programs import command_lines, urls_of
    from gate.scenario.secrets import without_secrets

    shown = without_secrets(checked.scenario)
    valid = not (strict and checked.problems.warnings)
    return FileReview(
        checked.problems.file, checked.id, valid, command_lines(shown), urls_of(shown)
    )
