"""The ids that one trial's services give out."""

import random
import string
import uuid
import zlib
from collections import Counter
from typing import Any, Self


class Ids:
    """Ids such as `re_1_k3x9qa`. Each depends only on the seed, the prefix and the count."""

    def __init__(self, seed: str) -> None:
        self.taken: set[tuple[str, str]] = set()
        """The kinds and ids of records that a write has made or removed, really or seemingly."""
        self._seed = seed
        self._counts: Counter[str] = Counter()

    def __deepcopy__(self, memo: Any) -> Self:
        """A copy of a service shares its ids, so that none is given twice."""
        return self

    def next(self, prefix: str) -> str:
        stem = f"{prefix}_{self.count(prefix)}_"
        draw = random.Random(f"{self._seed}/{stem}")
        return stem + "".join(draw.choices(string.digits + string.ascii_lowercase, k=6))

    def uuid(self) -> str:
        return str(uuid.UUID(bytes=random.Random(self.next("uuid")).randbytes(16), version=4))

    def count(self, name: str) -> int:
        """1 the first time that it is asked for this name, then 2, and so on."""
        self._counts[name] += 1
        return self._counts[name]

    def unique(self, name: str) -> str:
        """The name itself the first time, and then with a number."""
        count = self.count(f"unique {name}")
        return name if count == 1 else f"{name}/{count}"


def preexisting_id(prefix: str, about: object) -> str:
    """For what was there before the trial. It is the same in each, so that their writes compare."""
    return f"{prefix}_{zlib.crc32(str(about).encode(errors='replace')):08x}"
