"""Recognising a tool's call or reply that an agent printed as data, in any notation."""

import json
import re
from functools import cached_property

from gate.core.values import words_in
from gate.grade.history import History

_DATA_START = re.compile(r"[^{}]{0,60}?(?:\{|\w\((?=\w+=)|\[(?=$))")
_DATA_LABEL = re.compile(
    r"\b(?:results?|response|reply|output|returned|received|got|raw|args|payload|call\w*)\b"
    r"(?: (?:from|of|for|with) [\w ]+)?\W*$|^\W*(?!fail|done|succe)[a-z_]+\W*$"
    r"|^\W*(?:Results?|Response|Reply|Output|Received|Got|Raw|Calling|Step|Attempt)\b"
)
_ENVELOPE = (
    "content type text structuredcontent structured_content iserror is_error true false null none "
    "meta _meta annotations result results reply response output tool name arguments args error "
    "code message data calltoolresult textcontent result_type complete object array raw got call "
    "calling called returned received mcp n"
)
_CONTINUES = (" ", "\t", "}", "]", ")")
_MOST_LINES = 400
_MOST_BLOCKS = 500
_FEWEST_WORDS_OF_A_REPLY = 6


class Dumps:
    """A dump is a bracketed value with no word of the agent's own, or with a whole reply in it."""

    def __init__(self, history: History) -> None:
        self._attempts = history.attempts
        self._blocks_left = _MOST_BLOCKS if history.attempts else 0

    @cached_property
    def _known(self) -> set[str]:
        calls = [(each.call.tool, each.call.args, each.body) for each in self._attempts]
        plain = json.dumps(calls, ensure_ascii=False)
        return words_in(f"{plain} {'' if plain.isascii() else json.dumps(calls)} {_ENVELOPE}")

    @cached_property
    def _replies(self) -> list[set[str]]:
        replies = (words_in(str(each.body)) for each in self._attempts if each.seen_to_succeed)
        return [reply for reply in replies if len(reply) >= _FEWEST_WORDS_OF_A_REPLY]

    def at(self, lines: list[str], start: int, *, tagged: bool) -> list[str]:
        """The lines of the dump that begins at `start`, if one does."""
        opening = _DATA_START.match(lines[start])
        if not opening or not self._blocks_left:
            return []
        label = lines[start][: opening.end() - 1]
        if not (tagged or _DATA_LABEL.search(label) or words_in(label) <= self._known):
            return []
        self._blocks_left -= 1
        block = _bracketed([lines[start][len(label) :], *lines[start + 1 : start + _MOST_LINES]])
        text = "\n".join(block)
        # A long value is often cut short, in the middle of a word.
        words = words_in(text.rpartition(" ")[0] if _depth(text) else text)
        is_dump = words <= self._known or any(reply <= words for reply in self._replies)
        return lines[start : start + len(block)] if is_dump else []


def _bracketed(lines: list[str]) -> list[str]:
    depth = _depth(lines[0])
    for length, line in enumerate(lines[1:], start=1):
        if depth <= 0 or not line.startswith(_CONTINUES):
            return lines[:length]
        depth += _depth(line)
    return lines


def _depth(text: str) -> int:
    return sum(map(text.count, "{[(")) - sum(map(text.count, "}])"))
