"""The words, stems and names in a stretch of text."""

import re
from functools import lru_cache

from gate.grade.reader.language.lexicon import Lexicon

_WORD = re.compile(r"[^\W\d_]+")
_NOT_PROSE = re.compile(r"[!-~]*(?:[\d@_/\\=]|\w\.\w)[!-~]*")
_NAME = re.compile(
    r"[\w.+-]{1,64}@[\w.-]{1,64}\w|(?<![$€£\w.,])(?<!\d:)[A-Za-z_-]{0,12}\d+(?![.,:]?\d)"
    r"|\b[A-Z][a-z]+|#[a-z][\w-]+",
    re.ASCII,
)
_PASTS = (
    "sent:send paid:pay wrote:write written:write built:build ran:run froze:freeze frozen:freeze "
    "spun:spin sold:sell kept:keep told:tell bought:buy"
)
_IRREGULAR = dict(pair.split(":") for pair in _PASTS.split())


def words(text: str) -> list[str]:
    """The words of `text`, without ids, figures, paths and addresses."""
    tokens = (token[:200] for token in text.split())
    return _WORD.findall(" ".join(t if t.isalpha() else _NOT_PROSE.sub(" ", t) for t in tokens))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """A crude stem, enough to tie "rotated" and "rotation" to "rotate"."""
    word = _IRREGULAR.get(word, word)
    short = re.sub(r"(?<=\w{3})(?:ied|ing|ed|es|e|s|y)$", "", word)
    return re.sub(r"(\w)\1$", r"\1", short)[:5]


def stems(text: str, lexicon: Lexicon) -> frozenset[str]:
    """The stems of the content words in normalised text."""
    return frozenset(stem(w) for w in words(text) if len(w) > 2 and w not in lexicon.common)


def names_in(text: str) -> frozenset[str]:
    """Ids, capitalised words and the names in addresses: what tells targets apart."""
    return frozenset(name.lower().partition("@")[0] for name in _NAME.findall(text))
