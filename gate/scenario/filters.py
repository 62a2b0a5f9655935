"""Choosing scenarios by tag and world."""

from collections.abc import Iterable, Sequence

from gate.core.errors import UsageError
from gate.scenario.names import TAGS, WORLD_NAMES
from gate.scenario.problems import quoted, spelled, suggest
from gate.settings import spell


def split(values: Iterable[str]) -> list[str]:
    """Each value may hold several, with commas or line breaks between them."""
    parts = (part.strip() for value in values for part in value.replace("\n", ",").split(","))
    return [part for part in parts if part]


class Filter:
    """Any of the tags, and any of the worlds. Raises `UsageError` for a name that is neither."""

    def __init__(self, tags: Iterable[str], worlds: Iterable[str]) -> None:
        self.tags = _known("tag", tags, TAGS)
        self.worlds = _known("world", worlds, WORLD_NAMES)

    def __bool__(self) -> bool:
        return bool(self.tags or self.worlds)

    def admits(self, world: str, tags: Sequence[str]) -> bool:
        has_tag = not self.tags or any(tag in self.tags for tag in tags)
        return has_tag and (not self.worlds or world in self.worlds)

    def nothing_found(self, folder: object | None) -> UsageError:
        flags = [spell("tag", tag) for tag in self.tags]
        flags += [spell("world", world) for world in self.worlds]
        where = f" in {folder}" if folder else ""
        if flags:
            message = f"No scenario{where} matches {' '.join(flags)}."
            return UsageError(f"{message} `chaosline list` shows what there is.")
        return UsageError(f"There is no scenario{where}. `chaosline new` writes one.")


def _known(what: str, values: Iterable[str], valid: Sequence[str]) -> list[str]:
    names = []
    for value in values:
        for part in split([value]) or [value]:
            name = spelled(part, valid)
            if name is None:
                raise UsageError(f"There is no {what} {quoted(part)}. {suggest(part, valid)}")
            names.append(name)
    return names
