"""Untrusted text in GitHub's Markdown.

A backslash does not stop a mention, an issue reference or an emoji, because GitHub finds those
after rendering. Code is the one place where it looks for nothing. So a word stays bare only when
it is plainly a word or a number, and all else goes into a code span.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from urllib.parse import quote

from gate.report.text import plain

_BARE = re.compile(
    r"""[("']?(?:[^\W\d_]+(?:['’_-][^\W\d_]+)*|\d{1,6}(?:[.,/]\d{1,6})?%?)[)"'.,;:!?]*"""
)
_COMMIT_OR_HOST = re.compile(r"\W*(?:[a-f]{7,}|www)\W*", re.IGNORECASE)
_UNBROKEN = (
    r"`[^`]+`",
    r"“[^“”]*”",
    r"(?<=\w)\((?:[^()]|\([^()]*\))*\)",
    r"(?<=\w)\([^()]*…",
    r'\{".*\}',
    r"\[REDACTED [^\]]*\]",
    r"\b(?:GET|POST|PUT|PATCH|DELETE) (?=[\w.-]*/)",
)
"""A flag, a quotation, a call's arguments or the like is one word, and so one code span."""
_WORD = re.compile(f"(?:{'|'.join(_UNBROKEN)}|[^ ])+")
_TICKED = re.compile(r"(\(?)`([^`]*[^` ][^`]*)`([).,;:]*)")
"""Our own messages quote a flag or a command in backticks, which need not be doubled."""
_LIST_MARK = re.compile(r"\d+[.)]")
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*")


def prose(text: str, limit: int = 600) -> str:
    """`text` as one line that renders as itself, at the start of a block or in a table's cell."""
    words = _WORD.findall(plain(text, limit)) or [""]
    kinds = [_kind(word) for word in words]
    if _LIST_MARK.fullmatch(words[0]):
        kinds[0] = "code"
    parts = []
    for kind, group in groupby(zip(kinds, words, strict=True), key=lambda pair: pair[0]):
        stretch = " ".join(word for _, word in group)
        if kind == "ticked":
            stretch = _TICKED.sub(
                lambda found: found[1] + code(found[2], limit) + found[3], stretch
            )
        elif kind == "code":
            body = stretch.rstrip(".,;:") or stretch
            stretch = code(body, limit) + stretch[len(body) :]
        parts.append(stretch)
    return " ".join(parts)


def _kind(word: str) -> str:
    if _BARE.fullmatch(word) and not _COMMIT_OR_HOST.fullmatch(word):
        return "bare"
    return "ticked" if _TICKED.fullmatch(word) else "code"


def code(text: str, limit: int = 100) -> str:
    # Renderers disagree on an escaped pipe in a table, so a look-alike stands in for it.
    body = _no_comment(plain(text, limit)).replace("|", "¦")
    if not body:
        return ""
    ticks = "`" * (_longest_ticks(body) + 1)
    pad = " " if "`" in body else ""
    return f"{ticks}{pad}{body}{pad}{ticks}"


def fence(lines: Iterable[str], language: str = "text") -> str:
    """A code block, of lines that are already printable."""
    body = _no_comment("\n".join(lines))
    ticks = "`" * max(3, _longest_ticks(body) + 1)
    return f"{ticks}{language}\n{body}\n{ticks}"


def link(label: str, url: str | None) -> str:
    """A link with our own `label`, or nothing when `url` is not a web address."""
    if not url or len(url) > 1000 or not url.isprintable() or not _WEB_ADDRESS.fullmatch(url):
        return ""
    return f"[{label}]({quote(url, safe=':/?&=%#@+~')})"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["-"] * len(header), *rows])


def folded(summary: str, body: str) -> str:
    """`summary` is HTML, so it must be our own words."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _no_comment(text: str) -> str:
    """A comment is found again by a hidden marker, so quoted text must not hold one."""
    return text.replace("<!--", "<! --")
