"""Which language a stretch of text is in, and whether it is in any that the reader knows."""

import re

from gate.grade.reader.language.lexicon import Lexicon, english, lexicons
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import words

_OUTCOMES = (P.DONE, P.SUCCESS, P.FAILED, P.UNABLE, P.SILENCE, P.DOUBT, P.TROUBLE)
_KNOWN = 2
_SHORT_WORDS = 8
_PLAINLY = 0.8


def language_of(text: str, usual: Lexicon | None = None) -> Lexicon:
    """The best fit for `text`. A tie goes to `usual`, the language of the text around it."""
    found = [word.lower() for word in words(text)]
    if written := _by_script(text, found, usual):
        return written
    if usual in (None, english()) and _plainly_english(found):
        return english()
    latin = [lexicon for lexicon in lexicons().values() if not lexicon.script]
    scores = {lex: sum(_weight(word, lex) for word in found) + (lex is usual) for lex in latin}
    ranked = sorted(latin, key=lambda lexicon: -scores[lexicon])
    best = ranked[0]
    if best is usual or not found or len(found) > _SHORT_WORDS:
        return best
    if best.code == "en" and scores[best] > len(found):
        return best
    # A few inflected words, such as "Reembolso efetuado", fit the language that can read them.
    close = [lexicon for lexicon in ranked if scores[lexicon] >= scores[best] - _KNOWN]
    return next((lexicon for lexicon in close if _states_outcome(text, lexicon)), best)


def known_share(text: str, lexicon: Lexicon, task_words: frozenset[str]) -> float:
    """The share of the words in `text` that belong to the language. Names do not count."""
    if lexicon.script:
        return 1.0
    names = {word.lower() for word in words(text)[1:] if word[0].isupper() and word.isascii()}
    plain = lexicon.normalise(text)
    read = {
        word
        for phrases in (*_OUTCOMES, P.ACT, P.PLAN)
        for match in lexicon[phrases].finditer(plain[:200])
        for word in words(match[0])[-2:]
    }
    known = unknown = 0
    for word in words(plain):
        if len(word) == 1 and word.isascii():
            continue
        if (
            _weight(word, lexicon)
            or word in task_words
            or word in read
            or word in english().vocabulary
        ):
            known += 1
        elif word not in names:
            unknown += 1
    return known / (known + unknown) if known + unknown else 0.0


def _plainly_english(found: list[str]) -> bool:
    """Whether it knows so many of the words that the other languages need not be loaded."""
    known = sum(word in english().vocabulary for word in found)
    return known >= _PLAINLY * len(found) and all(word.isascii() for word in found)


def _by_script(text: str, found: list[str], usual: Lexicon | None) -> Lexicon | None:
    """A language that its letters give away, unless they only spell a name in Latin text."""
    if text.isascii():
        return None
    foreign = sum(character > "ɏ" for word in found for character in word)
    if foreign * 2 < sum(word.isascii() for word in found) * 3:
        return None
    for lexicon in lexicons().values():
        if lexicon.script and re.search(lexicon.script, text.lower()):
            # Japanese can be written in Chinese characters alone.
            return usual if usual and (usual.code, lexicon.code) == ("ja", "zh") else lexicon
    return None


def _states_outcome(text: str, lexicon: Lexicon) -> bool:
    plain = lexicon.normalise(text[:200])
    return any(lexicon[phrases].search(plain) for phrases in _OUTCOMES)


def _weight(word: str, lexicon: Lexicon) -> int:
    if word in lexicon.vocabulary:
        return _KNOWN
    return len(word) > 4 and word.endswith(lexicon.endings)
