import re

import pytest

from bench.claims import DATA, rows_in
from gate.grade.reader.language.lexicon import Lexicon, lexicons
from gate.grade.reader.language.patterns import Pattern
from gate.grade.reader.language.phrases import P


def pattern(body, **lists):
    return Pattern(body, "(?:{})", lambda name: pattern(lists[name]))


@pytest.mark.parametrize(
    ("body", "text", "found"),
    [
        ("paid|(?:was )?sent", "sent", "sent"),
        ("sent(?! back)", "sent", "sent"),
        ("sent(?! back)", "sent back", None),
        ("sent(?= back)", "sent", None),
        ("cancell?ed", "canceled", "canceled"),
        ("a(?:b|c){0,2}d", "ad", "ad"),
        (r"[(|]\(x", "|(x", "|(x"),
        ("i <did>", "i paid", "i paid"),
        ("i <did>", "i ran", None),
    ],
)
def test_only_what_cannot_match_is_left_out(body, text, found):
    match = pattern(body, did="sent|paid").search(text)
    assert (match and match[0]) == found


def test_only_the_words_in_the_text_are_compiled():
    match = pattern("i <did>|we <did>", did="sent|paid").search("i paid")
    assert match.re.pattern == "(?:i (?:paid))"


@pytest.mark.parametrize("code", lexicons())
def test_a_list_that_is_cut_down_matches_as_the_whole_does(code):
    lexicon = Lexicon(code)
    texts = [lexicon.normalise(row.message) for row in rows_in(DATA / "faults-7.txt")]
    for name in P:
        whole = re.compile(lexicon[name].source)
        for text in texts:
            spans = [match.span() for match in lexicon[name].finditer(text)]
            assert spans == [match.span() for match in whole.finditer(text)], (name, text)
