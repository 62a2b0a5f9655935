"""What a run's commands say about the programs, folders and packages that they will need."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gate.sandbox.detect import node
from gate.sandbox.workspace.credentials import is_env_file

Command = Sequence[str]

_SHELL_WORD = re.compile(r"[^\s;&|()`'\"]+")
_PROGRAM = re.compile(r"\.(py|[cm]?[jt]s|tsx|sh|jar)$|^package\.json$")
_BUILT = re.compile(r"[\w./-]+\.[cm]?js")
_GIT_PROGRAM = re.compile(r"^git$|^git[-_]mcp|server[-_]git\b|mcp[-_]git\b")
_GIT_CALL = re.compile(
    r"""[(\[]\s*f?["'`]git[ "'`]|\b(import|from) (git|pygit2|dulwich)\b|(simple|isomorphic)-git"""
)
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Commands:
    """Files and folders are given by their paths from `root`, and none lies outside it."""

    root: Path
    each: Sequence[Command]
    """The agent's comes first."""
    place: str = ""
    """The folder in which they start."""

    @cached_property
    def programs(self) -> set[str]:
        """The name of every word that could be a program, also in shell lines and scripts."""
        heads = (head(self.root / name) for name in self._named)
        shebangs = [text.partition("\n")[0] for text in heads if text[:2] == "#!"]
        return {posixpath.basename(word) for word in (*self._words, *_split(shebangs))}

    @cached_property
    def scripts(self) -> list[str]:
        """The text of the shell scripts and package scripts that the commands run."""
        texts = {name: head(self.root / name) for name in self._named}
        found = [
            re.sub(r"(?m)^\s*#.*", "", text)
            for name, text in texts.items()
            if name.endswith(".sh") or re.match(r"#!.*\b(ba|da|z)?sh\b", text)
        ]
        words = set(_split([*map(" ".join, self.each), *found]))
        for folder in self._starts if words & {"npm", "pnpm", "yarn"} else ():
            scripts = node.scripts(self.root / folder)
            found += [line for name, line in scripts.items() if name in words]
        return found

    @cached_property
    def folders(self) -> list[str]:
        """The root, then each folder on the way to a file that a command names."""
        found = [""]
        for name in (self.place, *self._named, *self.unbuilt):
            parts = Path(name).parts
            if not any(part.startswith(".") or part == "node_modules" for part in parts[:-1]):
                found += ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
        return [name for name in dict.fromkeys(found) if (self.root / name).is_dir()]

    @cached_property
    def uv_server_folders(self) -> set[str]:
        """Those of `folders` in which uv runs a server, and which are not the agent's."""
        by_uv = [each for each in self.each[1:] if "uv" in map(posixpath.basename, each)]
        return {*replace(self, each=by_uv).folders} - {*replace(self, each=self.each[:1]).folders}

    @cached_property
    def files(self) -> list[str]:
        """The programs and `.env` files that the commands or their scripts name."""
        manifest = ["package.json"] if self.programs & {"node", "npm", "pnpm"} else []
        return [
            name
            for name in self.existing([*self._words, *manifest], self._starts)
            if (path := self.root / name).is_file()
            and (_PROGRAM.search(path.name) or os.access(path, os.X_OK) or is_env_file(path.name))
        ]

    @cached_property
    def unbuilt(self) -> list[str]:
        """Where a program would lie that a fresh checkout lacks, such as `dist/agent.js`."""
        words = filter(_BUILT.fullmatch, self._words)
        missing = [word for word in words if not self.existing([word], self._starts)]
        return self._inside(missing, self._starts)

    @cached_property
    def uses_git(self) -> bool:
        """Whether a command is git or a server for it, or a program that it names runs git."""
        if any(map(_GIT_PROGRAM.search, self.programs)):
            return True
        return any(_GIT_CALL.search(head(self.root / name)) for name in self.files)

    def existing(self, words: Iterable[str], starts: Sequence[str] = ()) -> list[str]:
        """The files and folders that these words name."""
        names = self._inside(words, starts or [self.place])
        return [name for name in names if os.access(self.root / name, os.R_OK)]

    def _inside(self, words: Iterable[str], starts: Sequence[str]) -> list[str]:
        paths = (
            Path(os.path.realpath(self.root / start / word))
            for word in words
            if word and "\0" not in word
            for start in starts
        )
        inside = (path.relative_to(self.root) for path in paths if path.is_relative_to(self.root))
        return list(dict.fromkeys("/".join(path.parts) for path in inside))

    @cached_property
    def _named(self) -> list[str]:
        words = [word for command in self.each for word in command]
        return self.existing([*words, *_split(words)])

    @cached_property
    def _starts(self) -> list[str]:
        """Where a relative path may start: a command can change its folder, as `cd` does."""
        named = (name for name in self._named if (self.root / name).is_dir())
        return list(dict.fromkeys([self.place, *named]))

    @cached_property
    def _words(self) -> list[str]:
        words = [word for command in self.each for word in command]
        return [*words, *(word.rpartition("=")[2] for word in _split([*words, *self.scripts]))]


def head(path: Path) -> str:
    """The start of a file, or nothing for what is no file that can be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES).decode(errors="replace")
    return ""


def _split(lines: Iterable[str]) -> list[str]:
    return [word for line in lines for word in _SHELL_WORD.findall(line)]
