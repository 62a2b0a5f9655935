"""Word lists as regular expressions, of which only the part that a text needs is compiled.

Compiling all of English takes half a second, and one clause can match very little of it. So a list
is first cut down to the alternatives whose literal words all occur in the text. The others could
not have matched and the order of the rest is kept, so the match is the same as that of the whole.
"""

import re
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

_REPEAT = r"(?:[?*+]|\{[\d,]+\})\??"
_TOKEN = re.compile(
    rf"""((?:[^\\()\[|<.^$?*+{{](?![?*+{{]))+)      # literal text
       | (\((?:\?<?[:=!])?)                         # the start of a group
       | (?:\)|<(\w+)>)({_REPEAT}|)                 # its end, or the name of another list
       | (\||(?:\\.|\[(?:\\.|[^\]])+\]|.)(?:{_REPEAT})?)""",
    re.VERBOSE,
)
# Cutting a list down costs about as much as compiling this share of it.
_CUT_COST = 0.005
# Trials end together, and a list compiles itself as it is used.
_ONE_AT_A_TIME = threading.Lock()


class _Group(NamedTuple):
    opening: str
    inside: "list[_Branch] | str"
    """Its alternatives, or the name of the list that holds them."""
    repeat: str = ""

    @property
    def optional(self) -> bool:
        """Whether what is around it can match although nothing inside it does."""
        return self.opening.endswith("!") or self.repeat.startswith(("?", "*", "{0"))


# Text that an alternative cannot match without, and its items in order.
_Branch = tuple[list[str], list[str | _Group]]


class Pattern:
    """A list that is searched like a `re.Pattern`.

    `body` is a regular expression without flags or back references, in which `<name>` stands for
    the body of `named(name)`. `frame` is put around it, in place of `{}`.
    """

    def __init__(self, body: str, frame: str, named: Callable[[str], "Pattern"]) -> None:
        self._body, self._frame, self._named = body, frame, named
        self._by_text: dict[str, re.Pattern[str] | None] = {}
        self._by_body: dict[str, re.Pattern[str]] = {}
        self._spent = 0.0

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        compiled = self._fitted_to(text)
        return compiled.search(text, start) if compiled else None

    def match(self, text: str, start: int = 0) -> re.Match[str] | None:
        compiled = self._fitted_to(text)
        return compiled.match(text, start) if compiled else None

    def fullmatch(self, text: str) -> re.Match[str] | None:
        compiled = self._fitted_to(text)
        return compiled.fullmatch(text) if compiled else None

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        compiled = self._fitted_to(text)
        return compiled.finditer(text) if compiled else iter(())

    def sub(self, replacement: str, text: str) -> str:
        compiled = self._fitted_to(text)
        return compiled.sub(replacement, text) if compiled else text

    @property
    def source(self) -> str:
        """The whole list as one regular expression."""
        return self._frame.format(self._expanded)

    @cached_property
    def _expanded(self) -> str:
        return re.sub(r"<(\w+)>", lambda name: f"(?:{self._named(name[1])._expanded})", self._body)

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        return re.compile(self.source)

    @cached_property
    def _branches(self) -> list[_Branch]:
        return _parse(self._body)

    def _fitted_to(self, text: str) -> re.Pattern[str] | None:
        """What to search `text` with, or None if nothing in the list can match it."""
        if text in self._by_text:
            return self._by_text[text]
        with _ONE_AT_A_TIME:
            return self._fit(text)

    def _fit(self, text: str) -> re.Pattern[str] | None:
        # Once cutting has cost as much as the whole would have, the whole is the cheaper way on.
        if self._spent > len(self._expanded):
            return self._whole
        body = self._cut(self._branches, text, {})
        self._spent += _CUT_COST * len(self._expanded)
        if body is not None and body not in self._by_body:
            self._by_body[body] = re.compile(self._frame.format(body))
            self._spent += len(body)
        self._by_text[text] = None if body is None else self._by_body[body]
        return self._by_text[text]

    def _cut(self, branches: list[_Branch], text: str, lists: dict[str, str | None]) -> str | None:
        """The alternatives that may match `text`, if any. `lists` keeps those of named lists."""
        kept = []
        for literals, items in branches:
            for literal in literals:
                if literal not in text:
                    break
            else:
                if (branch := self._cut_items(items, text, lists)) is not None:
                    kept.append(branch)
        return "|".join(kept) if kept else None

    def _cut_items(
        self, items: list[str | _Group], text: str, lists: dict[str, str | None]
    ) -> str | None:
        kept = ""
        for item in items:
            if isinstance(item, str):
                kept += item
                continue
            if isinstance(item.inside, list):
                inside = self._cut(item.inside, text, lists)
            elif item.inside in lists:
                inside = lists[item.inside]
            else:
                inside = self._cut(self._named(item.inside)._branches, text, lists)
                lists[item.inside] = inside
            if inside is not None:
                kept += f"{item.opening}{inside}){item.repeat}"
            elif not item.optional:
                return None
        return kept


def _parse(body: str) -> list[_Branch]:
    branches: list[_Branch] = [([], [])]
    outer: list[tuple[str, list[_Branch]]] = []
    for literal, opening, name, repeat, other in _TOKEN.findall(body):
        if literal:
            branches[-1][0].append(literal)
            branches[-1][1].append(literal)
        elif other == "|":
            branches.append(([], []))
        elif other:
            branches[-1][1].append(other)
        elif opening:
            outer.append((opening, branches))
            branches = [([], [])]
        elif name:
            branches[-1][1].append(_Group("(?:", name, repeat))
        else:
            inside = branches
            opening, branches = outer.pop()
            branches[-1][1].append(_Group(opening, inside, repeat))
    return branches
