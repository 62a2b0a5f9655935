"""Text and JSON with nothing in them that a terminal or a CI runner would obey."""

import json
import re
from typing import Any

# Controls but tab and newline; Unicode's line breaks and its Default_Ignorable_Code_Point, which
# has the direction marks, zero-width characters and tags; and what UTF-8 or XML cannot hold.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufffb\ufffe\uffff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_SPELLING = ("\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d")
"""Emoji and scripts such as Persian are spelled with these, each after a character of theirs."""
# A runner obeys `::` at the start of a line, and `##[` anywhere in one.
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|#(?=#\[)", re.MULTILINE)


def inert(text: str) -> str:
    return _WORKFLOW_COMMAND.sub(r"\g<0> ", visible(text))


def visible(text: str) -> str:
    """`text` with U+FFFD for each character that could move or hide text, or hide in it."""
    text = text.replace("\r\n", "\n")

    def shown(found: re.Match[str]) -> str:
        spelled = found[0] in _SPELLING and not text[found.start() - 1 : found.start()].isascii()
        return found[0] if spelled else "\ufffd" * len(found[0])

    return _UNSEEN.sub(shown, text)


def inert_json(value: Any, indent: int | None = None) -> str:
    """It parses back to `value` exactly."""
    return json.dumps(value, indent=indent).replace("##[", "#\\u0023[")
