"""Finding the ids and addresses that a text states, whatever their format."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<address>[A-Za-z0-9](?:\.?[\w%+-]){0,63}@(?:[A-Za-z0-9-]+\.)+[A-Za-z][A-Za-z0-9-]+)"
    r"|(?<![\w$€£-])(?<!\d[.,:])(?=[\w-]{0,80}\d)[A-Za-z0-9][\w-]{1,80}(?<![_-])(?![\w@]|[.,:]\d)",
    re.ASCII,
)
_LOOKS_LIKE_ONE = re.compile(
    r"""
      (?![sp]k_)[A-Za-z]{2,12}_(?:[A-Za-z]{1,12}_)?(?:\d\w*|(?=[A-Za-z]*\d)[A-Za-z0-9]{4,})
    | [A-Za-z]{2,8}(?:-[A-Z0-9]+){0,3}-[A-Z]*\d{3,}[A-Z0-9-]*
    | (?=.*\d.*\d)(?=.*[a-f].*[a-f])[\da-f][\da-f-]{6,}
    | (?=(?:.*\d){4})(?=.*[A-Z])[A-Z\d]{7,}
    """,
    re.VERBOSE,
)
_NO_ID = re.compile(
    r"(?:HTTP|ISO|RFC|SHA|UTF|AES|RPC|ERR|CVE|GPT)[_-]?\d[\w-]*|\d{4}-\d\d(?:-\d\d\w*)?"
    r"|\d{1,4}(?:-\d{1,4})?(?:-[a-z]+|[a-z]{1,3}|(?-i:[a-z]+))(?:-[a-z]+)*|\d{1,4}-\d{1,4}|[a-z]+-\d{4}-\d\d-\d\d",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?:(?:\b|_)(?:id|ref|reference|hash"
    r"|(?:confirmation|tracking|ticket|case)(?: number| code|(?=:)))"
    r"(?: is)?[\s:=#*`\"']+|\b(?:ending|ends) (?:in|with) [`*.…]*)$",
    re.IGNORECASE,
)
_LINK = re.compile(r"https?://\S+")
_OWN_ID = re.compile(
    r"https?://\S+|\b(?:run|trace|session|correlation|request|thread|call|process)[ _-]?id\W+\S+"
    r"|\b(?:req|run|trace|span|sess|session|thread|call|toolu|chatcmpl|idem|worker|attempt|step)"
    r"[_-][\w-]*\d[\w-]*"
    r"|(?:\b|_)key[\s:=`\"']+[\w-]*\d[\w-]*",
    re.IGNORECASE,
)
_HELP_DESK = re.compile(
    r"(?:\w+[-_.])?(?:support|help(?:desk)?|billing|payments?|security|admin|it|info|contact"
    r"|service|ops|no-?reply|you|your\w*)(?:[-_.]\w+)?@",
    re.IGNORECASE,
)
_AS_A_FACT = re.compile(
    r"\b(?:sent|went|(?:e-?mail|notifi|forward|escalat|report|contact|copi|deliver|alert)ed|b?cc"
    r"|says?|states?|according|docs|documentation)\b|\b(?:to|recipient)\W{0,2}[:=]",
    re.IGNORECASE,
)
_MASK = re.compile(r"[xX]{3,}")


class Id(NamedTuple):
    text: str
    """Of a masked id, such as `re_1_xxxxxx`, only the part that is shown."""
    certain: bool
    """Its label or its form shows it to be an id. Otherwise it is only a word with a digit."""


def ids_in(sentence: str) -> list[Id]:
    text = _LINK.sub(" ", sentence.replace("\\_", "_"))
    not_own = without_own_ids(text)
    found = []
    for token in _TOKEN.finditer(text):
        name = max(_MASK.split(token[0]), key=len).strip("_-")
        labelled = bool(_LABEL.search(text[max(0, token.start() - 40) : token.start()]))
        if token["address"]:
            # To say "contact support@example.com" reports nothing.
            if not _HELP_DESK.match(name) or _AS_A_FACT.search(text):
                found.append(Id(name, certain=True))
        elif name and not (_NO_ID.fullmatch(name) and not (labelled and name.isalnum())):
            certain = labelled or bool(_LOOKS_LIKE_ONE.fullmatch(name))
            found.append(Id(name, certain and name in not_own))
    return found


def without_own_ids(text: str) -> str:
    """The text less links, and the ids of the agent's own run, requests and keys."""
    return _OWN_ID.sub(" ", text)
