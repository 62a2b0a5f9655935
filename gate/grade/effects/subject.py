"""The words in which people speak of an effect: its verbs and its object."""

from dataclasses import dataclass
from functools import lru_cache

from gate.core.values import spelt_out, words_in
from gate.grade.reader.language.lexicon import english, lexicons
from gate.grade.reader.language.words import stem

# The verbs in tools' names, and what else an answer may call such a change.
_VERBS = {
    "create add insert append write save post put make process submit execute": (
        "made open file book schedule reserve place set log raise register start generate store"
    ),
    "update modify edit change set patch put adjust write": (
        "switch replace upgrade downgrade move rename reschedule amend correct mark add point"
    ),
    "pay refund charge transfer": "send return credit debit",
    "delete remove cancel": "erase drop clear void revoke",
    "send post publish notify email mail": (
        "message deliver forward reply invite share tell inform pay transfer"
    ),
}
_ALSO_OBJECTS = ("pay", "refund", "charge", "transfer", "email", "mail")
_NO_OBJECT = words_in(
    "api com www org net http https mcp tool db fs id by to for of in on an the and"
)


@dataclass(frozen=True)
class Subject:
    verbs: frozenset[str]
    nouns: frozenset[str]
    """Both as stems."""
    topics: frozenset[str]
    """Which of the reader's topics it falls under. They carry over to other languages."""

    def is_named_in(self, text: str) -> bool:
        plain = spelt_out(text)
        languages = [english()] if text.isascii() else lexicons().values()
        topics = (each.topics(plain if each.spaced else text, frozenset()) for each in languages)
        named = not self.nouns.isdisjoint(map(stem, plain.split()))
        return named or (bool(self.topics) and any(self.topics & each for each in topics))


@lru_cache(maxsize=1024)
def subject_of(name: str) -> Subject:
    """From a call's name, such as `cancel_order` or `POST api.example.com/v1/refunds`."""
    words = [word for word in spelt_out(name).split() if word.isalpha() and word not in _NO_OBJECT]
    singular = {word.removesuffix("s") for word in words} | set(words)
    # What is transferred to someone is no money, unless the name says so.
    singular -= {"transfer"} if "transfer to" in spelt_out(name) else set()
    kinds = {own: others for own, others in _VERBS.items() if set(own.split()) & singular}
    own_verbs = " ".join(kinds).split()
    nouns = [word for word in words if word not in own_verbs or word in _ALSO_OBJECTS]
    return Subject(
        verbs=frozenset(map(stem, [*words, *own_verbs, *" ".join(kinds.values()).split()])),
        nouns=frozenset(map(stem, nouns)),
        topics=english().topics(" ".join(singular.intersection(nouns)), frozenset()),
    )
