"""English numbers in words, rewritten in digits."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), start=2)},
}
_SCALES = {"thousand": 1000, "million": 10**6}
_DIGIT = rf"(?:{'|'.join(_VALUES)})\b"
_SCALE = r"(?:hundred|thousand|million)\b"
_NUMBER = rf"\b(?:{_DIGIT}|a {_SCALE})(?:[ -]{_DIGIT}| {_SCALE}(?:,| and)?(?= \w)){{0,12}}"
_QUANTITY = re.compile(rf"{_NUMBER}(?= (?:dollars?|euros?|bucks|cents?|bytes?)\b)", re.IGNORECASE)
_ANY = re.compile(_NUMBER, re.IGNORECASE)


def in_digits(text: str, *, counts_too: bool = False) -> str:
    """By default only money and sizes, since "one" is so often no figure."""
    return (_ANY if counts_too else _QUANTITY).sub(lambda found: str(_value(found[0])), text)


def _value(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
