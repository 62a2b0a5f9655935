"""What a step's `name` turns into: its artifact, its folder and its comment's key."""

import hashlib
import re
from collections.abc import Iterator

from gate.core.results import Shard

_SLUG_LENGTH = 60
_SPARE_NAMES = 20


def slug(name: str) -> str:
    """Letters, digits, `_` and `-` only. Two different names never share one."""
    if not name:
        return "report"
    plain = "-".join(re.findall(r"\w+", name, re.ASCII))[:_SLUG_LENGTH]
    if plain == name and name != "report":
        return name
    return f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}".lstrip("-")


def result_name(name: str, shard: Shard | None = None) -> str:
    return slug(name) + (f".shard-{shard.index}-of-{shard.count}" if shard else "")


def artifact_name(name: str, shard: Shard | None = None) -> str:
    return f"chaosline-{result_name(name, shard)}"


def artifact_names(name: str, shard: Shard | None) -> Iterator[str]:
    """The usual name, then those to try when another step or attempt of the run has taken it."""
    usual = artifact_name(name, shard)
    yield usual
    yield from (f"{usual}.{number}" for number in range(2, _SPARE_NAMES + 2))


def is_whole_result(artifact: str, name: str) -> bool:
    return re.fullmatch(rf"{artifact_name(name)}(\.\d+)?", artifact) is not None


def is_shard_result(artifact: str, name: str) -> bool:
    return re.fullmatch(rf"{artifact_name(name)}\.shard-\d+-of-\d+(\.\d+)?", artifact) is not None
