"""Which language a stretch of text is in, and whether it is in any that the reader knows."""

import re

from gate.grade.reader.lexicon import Lexicon, P, lexicons

_WORD = re.compile(r"[^\W\d_]+")
_NOT_PROSE = re.compile(r"[!-~]*(?:[\d@_/\\=]|\w\.\w)[!-~]*")
_OUTCOMES = (P.DONE, P.SUCCESS, P.FAILED, P.SILENCE, P.DOUBT, P.TROUBLE)


def words(text: str) -> list[str]:
    """The words of `text`, without ids, figures, paths and addresses."""
    return _WORD.findall(" ".join(_NOT_PROSE.sub(" ", token[:80]) for token in text.split()))


def language_of(text: str, usual: Lexicon | None = None) -> Lexicon:
    """The best fit for `text`. A tie goes to `usual`, the language of the text around it."""
    known = list(lexicons().values())
    for lexicon in known:
        if lexicon.script and re.search(lexicon.script, text):
            # Japanese can be written in Chinese characters alone.
            return usual if usual and usual.code == "ja" and lexicon.code == "zh" else lexicon
    latin = sorted((lex for lex in known if not lex.script), key=lambda lex: lex is not usual)
    lowered = [word.lower() for word in words(text)]
    scores = [sum(_weight(word, lexicon) for word in lowered) for lexicon in latin]
    if usual is latin[0]:
        scores[0] += 1
    elif lowered and not any(scores):
        # One or two inflected words, such as "Reembolsado", are in no vocabulary.
        short = text.lower()[:80]
        return next((x for x in latin if any(x[p].search(short) for p in _OUTCOMES)), latin[0])
    return latin[scores.index(max(scores))]


def known_share(text: str, lexicon: Lexicon, task_words: frozenset[str]) -> float:
    """The share of the words in `text` that belong to the language. Names do not count."""
    found = words(text)
    if lexicon.script:
        letters = "".join(word for word in found if not word.isascii())
        return 1.0 if re.search(lexicon.script, letters) else 0.0
    english = lexicons()["en"]
    known = unknown = 0
    for index, word in enumerate(found):
        lower = word.lower()
        if len(word) == 1 and word.isascii():
            continue
        if _weight(lower, lexicon) or lower in task_words or lower in english.vocabulary:
            known += 1
        elif not word[0].isupper() or index == 0:
            unknown += 1
    return known / (known + unknown) if known + unknown else 1.0


def _weight(word: str, lexicon: Lexicon) -> int:
    if word in lexicon.common:
        return 2
    if word in lexicon.vocabulary:
        return 2
    return len(word) > 4 and word.endswith(lexicon.endings)
