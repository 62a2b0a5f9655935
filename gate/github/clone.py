"""Reading the checkout's own history. No git program runs, so none of its settings can act."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dulwich.object_store import iter_tree_contents
from dulwich.objects import Commit, ObjectID
from dulwich.repo import Repo


class MissingFromCloneError(Exception):
    """There is no clone, it cannot be read, or it is too shallow."""


def checked_out(workspace: Path) -> str | None:
    with suppress(MissingFromCloneError), _opened(workspace) as repo:
        return repo.head().decode()
    return None


def parents(workspace: Path, sha: str) -> list[str]:
    """Empty when the clone lacks `sha`. Even a clone of one commit knows that one's parents."""
    with suppress(MissingFromCloneError), _opened(workspace) as repo:
        return [parent.decode() for parent in _commit(repo, sha).parents]
    return []


def ancestors(workspace: Path, sha: str, limit: int) -> list[str]:
    """`sha`, then its line of first parents, as far as the clone goes."""
    line = [sha]
    with suppress(MissingFromCloneError), _opened(workspace) as repo:
        while len(line) < limit and (found := _commit(repo, line[-1]).parents):
            line.append(found[0].decode())
    return line


def files(workspace: Path, sha: str) -> Iterator[tuple[bytes, int, bytes]]:
    """The path, mode and content of each file and link. Raises `MissingFromCloneError`."""
    with _opened(workspace) as repo:
        for entry in iter_tree_contents(repo.object_store, _commit(repo, sha).tree):
            if stat.S_ISREG(entry.mode) or stat.S_ISLNK(entry.mode):
                yield entry.path, entry.mode, repo[entry.sha].as_raw_string()


def _commit(repo: Repo, sha: str) -> Commit:
    found = repo[ObjectID(sha.encode())]
    if not isinstance(found, Commit):
        raise KeyError(sha)
    return found


@contextmanager
def _opened(workspace: Path) -> Iterator[Repo]:
    try:
        with Repo(str(workspace)) as repo:
            yield repo
    except Exception as error:  # dulwich's errors share no base, and the API can always stand in.
        raise MissingFromCloneError from error
