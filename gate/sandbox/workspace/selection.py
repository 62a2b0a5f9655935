"""Which of a workspace's files go into a container."""

import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from docker.utils.build import PatternMatcher

from gate.core.files import read_text
from gate.sandbox.workspace import credentials, listing
from gate.sandbox.workspace.git import Repository
from gate.sandbox.workspace.left_out import LeftOut, credential, dockerignored
from gate.sandbox.workspace.listing import Entry


@dataclass
class Selection:
    root: Path
    repository: Repository
    entries: list[Entry] = field(default_factory=list)
    large: list[str] = field(default_factory=list)
    """Those of `entries` that are ignored, and too large to copy for each trial."""
    credentials: list[Entry] = field(default_factory=list)
    replaced: dict[str, bytes] = field(default_factory=dict)
    """Files that go in with other content."""
    masked: list[str] = field(default_factory=list)
    """Those of `replaced` that have placeholders for credentials."""
    left_out: list[LeftOut] = field(default_factory=list)


def dockerignore(root: Path, dockerfile: Path | None, place: str = "") -> list[str]:
    """The Dockerfile's own patterns, or else the root's. Then those of the folder `place`."""
    own = [dockerfile.with_name(f"{dockerfile.name}.dockerignore")] if dockerfile else []
    path = next((path for path in (*own, root / ".dockerignore") if path.is_file()), None)
    lines = map(str.strip, read_text(path).splitlines() if path else ())
    inner = dockerignore(root / place, None) if place else []
    return [
        *(line for line in lines if line and not line.startswith("#")),
        *(f"{'!' * line.startswith('!')}{place}/{line.lstrip('!/')}" for line in inner),
    ]


def select(
    root: Path, patterns: list[str], named: Collection[str], *, with_node_modules: bool
) -> Selection:
    """`named` are the files that the run's commands need.

    A program among them arrives, with its folder, even if `.dockerignore` has it: that file
    expects a build to make `dist/` anew. An `.env` among them arrives empty.
    """
    selection = Selection(root, Repository(root))
    env_files = set(filter(credentials.is_env_file, named))
    is_excluded = _exclusion(patterns, set(named) - env_files)
    exceptions = [pattern[1:].strip("/") for pattern in patterns if pattern.startswith("!")]
    entered: set[str] = set()
    for entry in listing.walk(root, lambda folder: folder.name in entered):
        name = entry.name
        if entry.installed and not (with_node_modules and "node_modules" in name.split("/")):
            continue
        if credentials.is_private(root, entry, selection.repository):
            selection.credentials.append(entry)
            selection.left_out.append(credential(root, name))
        elif not is_excluded(name):
            selection.entries.append(entry)
            entered.add(name)
            if posixpath.basename(name) == ".npmrc" and entry.is_file:
                selection.replaced[name] = credentials.without_logins((root / name).read_bytes())
            elif content := credentials.masked(root, entry, selection.repository):
                selection.replaced[name] = content
                selection.masked.append(name)
        elif entry.is_folder and any(_may_match_below(each, name) for each in exceptions):
            entered.add(name)
        elif credentials.is_env_file(name):
            selection.left_out.append(credential(root, name))
        elif not entry.installed:
            selection.left_out.append(dockerignored(name))
    selection.replaced |= {each.name: b"" for each in selection.left_out if each.name in env_files}
    selection.large = list(listing.large(selection.entries, selection.repository.is_ignored))
    return selection


def _exclusion(patterns: list[str], needed: Collection[str]) -> Callable[[str], bool]:
    usual = _matcher(patterns)
    spared: dict[str, Any] = {}
    for name in filter(usual.matches, needed):
        path = PurePosixPath(name)
        top = next(p for p in (*reversed(path.parents[:-1]), path) if usual.matches(str(p)))
        others = [each for each in patterns if not _matcher([each]).matches(name)]
        spared[f"{top}/"] = _matcher(others)

    def is_excluded(name: str) -> bool:
        own = (matcher for top, matcher in spared.items() if f"{name}/".startswith(top))
        return name != ".dockerignore" and bool(next(own, usual).matches(name))

    return is_excluded if patterns else lambda _: False


def _matcher(patterns: list[str]) -> Any:
    return PatternMatcher(patterns)


def _may_match_below(pattern: str, folder: str) -> bool:
    return "*" in pattern or posixpath.normpath(pattern).startswith(f"{folder}/")
