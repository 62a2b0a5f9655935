"""Writes new scenario files, and never over an old one."""

import re
from collections.abc import Sequence
from pathlib import Path

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.scenario.dump import dump_scenario
from gate.scenario.folders import PROJECT_FOLDER, SUFFIXES, built_in_files, own_files
from gate.scenario.load import check_files
from gate.scenario.model import CUSTOM_WORLD, Scenario
from gate.scenario.names import slug
from gate.scenario.problems import quoted, spelled, suggest
from gate.worlds.simulated.registry import WORLDS

_ADVICE = """\
# Check this file with `chaosline validate`. `chaosline hub list` shows every fault.
# When you change the task, change `expect.effects` with it: they are what must stand at the end.
"""
_TASK_ADVICE = """\
# The faults are planned from the calls that your agent makes. To edit them, run it with --save DIR.
"""


def create(path: Path, text: str) -> bool:
    """Write a file that is not there yet. False when it is, even as a broken link."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {path.parent}: {error.strerror}.") from error
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        return False
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    return True


def named_id(name: str, group: str) -> str:
    """The id in `group` for a `--name`, which may be a whole id but no other path."""
    stem = re.sub(r"\.ya?ml$", "", name.strip())
    parts = [slug(part) for part in stem.split("/")]
    if not re.fullmatch(r"\w[\w -]*(/\w[\w -]*)?", stem, re.ASCII) or not all(parts):
        raise UsageError(
            f"--name must be letters, digits and hyphens, such as late-reply, not {quoted(name)}."
        )
    return f"{group}/{parts[-1]}"


def path_for(scenario_id: str, beside: Path | None) -> Path:
    """In the folder `beside`, or in that file's; by default under ./scenarios."""
    if beside is None:
        return Path(PROJECT_FOLDER, f"{scenario_id}.yaml")
    is_file = beside.is_file() or (not beside.exists() and beside.suffix.lower() in SUFFIXES)
    if not is_file and not beside.exists() and beside.suffix:
        raise UsageError(f"--beside: there is no file or folder {beside}.")
    return (beside.parent if is_file else beside) / f"{scenario_id.partition('/')[2]}.yaml"


def taken_ids(beside: Path | None) -> dict[str, str]:
    """The file of each id that a new scenario written there would collide with."""
    folder = path_for("group/name", beside).parent
    in_project = folder.resolve().is_relative_to(Path(PROJECT_FOLDER).resolve())
    paths = own_files() if in_project else sorted(folder.glob("*.y*ml"))
    return {checked.id: checked.problems.file for checked in check_files(paths) if checked.id}


def free_id(scenario_id: str, beside: Path | None) -> str:
    """`scenario_id`, numbered if need be."""
    taken = taken_ids(beside)
    candidate, number = scenario_id, 1
    while candidate in taken or path_for(candidate, beside).exists():
        number += 1
        candidate = f"{scenario_id}-{number}"
    return candidate


def copy_built_in(built_in: str, scenario_id: str, beside: Path | None) -> Path:
    """Write a built-in under a new id, or under its own, which overrides it."""
    path = path_for(scenario_id, beside)
    text = read_text(built_in_files()[built_in]).replace(built_in, scenario_id, 1)
    if other := taken_ids(beside).get(scenario_id):
        raise UsageError(f"{scenario_id} already exists, in {other}. Choose another --name.")
    if not create(path, _ADVICE + text):
        raise UsageError(f"{path} already exists, and was left as it is. Choose another --name.")
    return path


def template_for(world: str | None, group: str) -> str:
    """The built-in that a new scenario starts as: one of `world`, or of the id's group."""
    if world is not None and spelled(world, [CUSTOM_WORLD]):
        raise UsageError("For your own server, give --from-server --task TEXT -- COMMAND.")
    known = spelled(group if world is None else world, WORLDS)
    if world is not None and known is None:
        raise UsageError(f"There is no world {quoted(world)}. {suggest(world, WORLDS)}")
    return "search/timeout" if known == "search" else f"{known or 'payments'}/timeout-after-commit"


def write_tasks(tasks: Sequence[Scenario], beside: Path | None) -> dict[str, bool]:
    """Each one's file, and whether it was written or was there already."""
    taken = taken_ids(beside)
    created = {}
    for task in tasks:
        path = taken.get(task.id) or str(path_for(task.id, beside))
        created[path] = create(Path(path), _TASK_ADVICE + dump_scenario(task))
    return created
