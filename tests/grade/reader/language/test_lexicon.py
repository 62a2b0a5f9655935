import tomllib
from pathlib import Path

import pytest

from gate.grade.reader.language import lexicon
from gate.grade.reader.language.lexicon import lexicons
from gate.grade.reader.language.phrases import P


@pytest.mark.parametrize("code", lexicons())
def test_every_list_has_a_known_name_and_needs_words_to_match(code):
    path = Path(lexicon.__file__).parent / "lists" / f"{code}.toml"
    names = tomllib.loads(path.read_text(encoding="utf-8"))["phrases"]
    assert [name for name in names if lexicons()[code][P(name)].search("")] == []


def test_an_accent_may_be_left_out():
    assert lexicons()["pt"][P.DOUBT].search("nao sei")
