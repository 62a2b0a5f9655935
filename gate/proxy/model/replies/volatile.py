"""Telling what changes from run to run (times, ids, ports, paths) from a real difference.

Two texts are compared token by token, and judged in pairs. A mask over each text alone would
miss the random id that happens to be all digits, and would hide a changed order number.
"""

import re
from collections.abc import Callable
from typing import Any

Swaps = dict[str, str]
"""From a recorded value to the one that stands in its place now."""

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ZONE = r"(?:Z|\ ?[+-]\d\d:?\d\d|\ (?:UTC|GMT|[A-Z]{1,2}[SD]?T)\b)"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\ ?[AaPp][Mm]\b)?{_ZONE}?"
_ROOTS = "tmp|var|private|run|dev/shm|home|Users|root|github|work|workspaces?|builds|app|mnt"
_TOKEN = re.compile(
    rf"""(?P<time>\d{{4}}-\d\d-\d\d[T\ ]{_CLOCK}|{_CLOCK}(?!\d)(?:\ 20\d\d\b)?)
    |(?P<date>(?:{_WEEKDAY},?\ )?
        (?:{_MONTH}\.?\ +{_DAY}\b(?:,?\ \d{{4}})?|{_DAY}\ {_MONTH}\b(?:,?\ \d{{4}})?
        |{_MONTH}\ \d{{4}})
        |{_WEEKDAY}\b|\d\d?[/.]\d\d?[/.]\d{{4}}|\d{{4}}/\d\d/\d\d)
    |(?P<epoch>[12]\d{{9}}\.\d+)
    |(?P<duration>\d+\.\d+\ ?(?:m?s|seconds)\b|\d+\ ?ms\b)
    |(?P<pointer>0x[0-9a-f]{{8,16}}\b)
    |(?P<address>(?:localhost|\d+\.\d+\.\d+\.\d+|\[::1?\]):\d{{2,5}})
    |(?P<path>(?<![A-Za-z0-9.])/(?:{_ROOTS})\b(?:/[\w.+@-]*[\w+@-])*)
    |(?P<number>\d+\.\d+(?:e-\d+)?)
    |(?P<word>[A-Za-z0-9_+-]+)
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_PART = re.compile(
    r"""(?P<uuid>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})
    |(?P<date>20\d\d-[01]\d-[0-3]\d(?:[T_-]\d\d(?:-?\d\d){0,2}Z?)?
        |20\d\d[01]\d[0-3]\d(?:[T_-]?\d{4,6}Z?)?(?![A-Za-z0-9]))
    |(?P<part>[A-Za-z0-9]+)
    |(?P<other>.)""",
    re.VERBOSE,
)
_EPOCH = re.compile(r"[12]\d{9}(\d{3}){0,3}")
_DATE_INSIDE = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK_INSIDE = re.compile(r"\d\d:\d\d:\d\d")
_MEASURED = re.compile(
    r"(?i:(?<![a-z])(?:port|pid|seed|nonce|elapsed|duration|latency|took|uptime|timestamp)"
    r"(?:_[a-z]+)?|[a-z]_ms)\W{0,5}$|(?:Port|Pid|Ms|Duration|Latency)\W{0,5}$"
)
_GENERATED = re.compile(
    r"(?i:(?:key|token|nonce|uuid|(?:request|trace|session|run|correlation)[ _-]?id)\W{0,5}"
    r"(?:[a-z0-9]+[_-])*|(?<![a-z])[a-z]{2,3}_(?:\d+_)?|tmp\w*)$"
)
_UNLIKE_A_NAME = re.compile(r"[A-Z]\d+[a-z]|[a-z]\d+[a-z]+[A-Z]|[a-z][A-Z]{2}[a-z]")
_CONTEXT_CHARS = 48
_SHORTEST_SWAP = 4


class Differ(Exception):
    """The texts really differ, from these positions on."""

    def __init__(self, old_at: int, new_at: int) -> None:
        self.old_at, self.new_at = old_at, new_at


def align(old: str, new: str, swaps: Swaps, label: str = "") -> None:
    """Add what changed between two texts to `swaps`. Raises `Differ` for a real change.

    `label` is the key that they are stored under, which can mark a value as generated.
    """
    _walk(_TOKEN, old, new, f"{label}:", swaps, _same_token)


def swap(value: Any, swaps: Swaps) -> Any:
    """A JSON value with each recorded value in it replaced by the present one."""
    olds = sorted((old for old in swaps if len(old) >= _SHORTEST_SWAP), key=len, reverse=True)
    if not olds:
        return value
    # Tool arguments are JSON in a string, where a line break ends in the letter n.
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
    pattern = re.compile(rf"{start}(?:{'|'.join(map(re.escape, olds))})(?![A-Za-z0-9])")

    def visit(item: Any) -> Any:
        if isinstance(item, str):
            return pattern.sub(lambda found: swaps[found[0]], item)
        if isinstance(item, dict):
            return {key: visit(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [visit(inner) for inner in item]
        if isinstance(item, int | float) and str(item) in olds:
            number = re.fullmatch(r"\d+(\.\d+)?", swaps[str(item)])
            return (float if number[1] else int)(number[0]) if number else item
        return item

    return visit(value)


_Judge = Callable[[re.Match[str], re.Match[str], str, Swaps], bool]


def _walk(
    pattern: re.Pattern[str], old: str, new: str, before: str, swaps: Swaps, same: _Judge
) -> None:
    old_at = new_at = 0
    for was, now in zip(pattern.finditer(old), pattern.finditer(new), strict=False):
        if was[0] != now[0]:
            context = before + old[max(0, old_at - _CONTEXT_CHARS) : old_at]
            if not same(was, now, context[-_CONTEXT_CHARS:], swaps):
                raise Differ(old_at, new_at)
        old_at, new_at = was.end(), now.end()
    if old_at < len(old) or new_at < len(new):
        raise Differ(old_at, new_at)


def _alike(
    pattern: re.Pattern[str], old: str, new: str, before: str, swaps: Swaps, same: _Judge
) -> bool:
    found: Swaps = {}
    try:
        _walk(pattern, old, new, before, found, same)
    except Differ:
        return False
    swaps |= found
    return True


def _same_token(was: re.Match[str], now: re.Match[str], before: str, swaps: Swaps) -> bool:
    old, new, kinds = was[0], now[0], {was.lastgroup, now.lastgroup}
    if kinds == {"path"}:
        return _same_path(old, new, swaps)
    if kinds <= {"number", "word"} and _MEASURED.search(before):
        return (old[0] + new[0]).isdigit() and _note(old, new, swaps)
    if kinds == {"word"}:
        return _same_word(old, new, before, swaps)
    if len(kinds) > 1 or kinds & {"number", "other"}:
        return False
    for inside in (_DATE_INSIDE, _CLOCK_INSIDE):
        if (first := inside.search(old)) and (second := inside.search(new)):
            _note(first[0], second[0], swaps)
    return _note(old, new, swaps)


def _same_word(old: str, new: str, before: str, swaps: Swaps) -> bool:
    if _alike(_PART, old, new, before, swaps, _same_part):
        return True
    # Some random alphabets hold the very marks that set a word's parts apart.
    starts = [mark.end() for mark in re.finditer("[_-]", old)]
    shared = max((start for start in starts if old[:start] == new[:start]), default=0)
    first, second = old[shared:], new[shared:]
    both = first + second
    scrambled = len(first) >= 10 and (_mixed_case(both) or bool(_UNLIKE_A_NAME.search(both)))
    temporary = old.startswith("tmp") and new.startswith("tmp")
    if len(old) == len(new) and (temporary or (scrambled and _unrelated(first, second))):
        return _note(old, new, swaps) and _note(first, second, swaps)
    return False


def _same_part(was: re.Match[str], now: re.Match[str], before: str, swaps: Swaps) -> bool:
    old, new = was[0], now[0]
    timed = was.lastgroup == now.lastgroup and was.lastgroup in ("uuid", "date")
    if timed or (_EPOCH.fullmatch(old) and _EPOCH.fullmatch(new)):
        return _note(old, new, swaps)
    if min(len(old), len(new)) < 5 or abs(len(old) - len(new)) > len(old) // 5:
        return False
    both = old + new
    scrambled = not both.isdigit() and (not both.isalpha() or _mixed_case(both))
    marked = len(old) >= 6 and _GENERATED.search(before) is not None
    return (scrambled or marked) and _unrelated(old, new) and _note(old, new, swaps)


def _same_path(old: str, new: str, swaps: Swaps) -> bool:
    """The folders may be any. A file, known by its extension, must be the same one."""
    olds, news = old.split("/"), new.split("/")
    is_file = any("." in name[1:] and not name.startswith("tmp") for name in (olds[-1], news[-1]))
    if is_file and not _alike(_TOKEN, olds[-1], news[-1], "", swaps, _same_token):
        return False
    _note(old, new, swaps)
    while min(len(olds), len(news)) > 2 and olds[-1] == news[-1]:
        del olds[-1], news[-1]
        _note("/".join(olds), "/".join(news), swaps)
    return True


def _mixed_case(text: str) -> bool:
    """More capitals than words or camel case would have, and not all capitals."""
    capitals, small = sum(map(str.isupper, text)), sum(map(str.islower, text))
    return min(capitals, small) * 4 > capitals + small


def _unrelated(old: str, new: str) -> bool:
    """Two draws share few places, where `ORD1001` and `ORD1002` share most."""
    differing = sum(first != second for first, second in zip(old, new, strict=False))
    return differing * 2 >= len(old) or differing >= 6


def _note(old: str, new: str, swaps: Swaps) -> bool:
    if old != new:
        swaps[old] = new
    return True
