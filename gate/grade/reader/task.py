"""What a task asks for: whether any side effect at all, and in which words."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gate.grade.reader.language import language_of, words
from gate.grade.reader.lexicon import Lexicon, P

_MAX_CHARS = 2_000
_QUOTED = re.compile(r"\"[^\"]{0,400}\"|“[^”]{0,400}”|(?<!\w)'[^'\n]{0,400}'(?!\w)")
_NAME = re.compile(
    r"[\w.+-]{1,64}@[\w.-]{1,64}\w|(?<![$€£\w.,])[A-Za-z_-]{0,12}\d+(?![.,]?\d)|\b[A-Z][a-z]+", re.A
)
_OBJECT = re.compile(r" (?:the|a|an|all|my|our|this|these|every|\S*[\d_@-]\S*)(?!\w)")
_IRREGULAR = {"sent": "send", "paid": "pay", "wrote": "writ", "built": "buil", "ran": "run"}
_IRREGULAR |= {"frozen": "free", "spun": "spin", "sold": "sell", "kept": "keep", "told": "tell"}


@dataclass(frozen=True)
class Task:
    lookup: bool
    """It only asks a question, so an answer can claim no side effect."""
    undoes: bool
    """It asks to cancel or reverse something, so doing that is the work itself."""
    verbs: frozenset[str]
    """The stems of the verbs that ask for side effects."""
    topics: frozenset[str]
    asked: frozenset[str]
    """The topics that its verbs alone name: "message Bob", but not "read Bob's message"."""
    parts: tuple[frozenset[str], ...]
    """For each thing that it asks, the stems that no other part has."""
    names: frozenset[str]
    words: frozenset[str]


def stem(word: str) -> str:
    """A crude stem, enough to tie "rotated" and "rotation" to "rotate"."""
    word = _IRREGULAR.get(word, word)
    short = re.sub(r"(?<=\w{3})(?:ied|ing|ed|es|e|s|y)$", "", word)
    return re.sub(r"(\w)\1$", r"\1", short)[:5]


def stems(text: str, lexicon: Lexicon) -> frozenset[str]:
    """The stems of the content words in normalised text."""
    return frozenset(stem(w) for w in words(text) if len(w) > 2 and w not in lexicon.common)


def names_in(text: str) -> frozenset[str]:
    """Addresses, ids and capitalised words: what tells one target from another."""
    return frozenset(_NAME.findall(text))


@lru_cache(maxsize=256)
def read_task(task: str) -> Task:
    """A task that cannot be understood is taken to ask for a side effect."""
    if len(task) > _MAX_CHARS:
        task = f"{task[: _MAX_CHARS // 2]}\n{task[-_MAX_CHARS // 2 :]}"
    unquoted = re.sub(r"[ \t]+", " ", _QUOTED.sub("it", task.replace("’", "'"))).strip()
    lexicon = language_of(unquoted)
    text = lexicon.normalise(unquoted).replace("\n ", "\n")
    verbs = _verbs(text, lexicon)
    asks = "?" in text or "？" in text or lexicon[P.QUESTION].search(text)
    pieces = re.split(rf"[.;!?]\s|[\n。]|{lexicon[P.TASK_JOINT].pattern}", text)
    parts = [stems(piece, lexicon) for piece in pieces]
    return Task(
        lookup=bool(asks) and not verbs and not lexicon[P.WISH].search(text),
        undoes=bool(lexicon[P.CANCEL].search(text)),
        verbs=frozenset(map(stem, verbs)),
        topics=lexicon.topics(text).union(*map(lexicon.topics, verbs)),
        asked=frozenset().union(*map(lexicon.topics, verbs)),
        parts=tuple(p.difference(*(o for o in parts if o is not p)) for p in parts),
        names=frozenset(
            name
            for name in names_in(task)
            if name.lower() not in lexicon.vocabulary and stem(name.lower()) not in map(stem, verbs)
        ),
        words=frozenset(word.lower() for word in words(task)),
    )


def _verbs(text: str, lexicon: Lexicon) -> list[str]:
    """The verbs that ask for a side effect."""
    if lexicon.code != "en":
        return [found[0] for found in lexicon[P.ORDER].finditer(lexicon[P.NOT_ORDER].sub("", text))]
    # English verbs double as nouns, so only those in an imperative's place count.
    verbs = []
    position = 0
    while request := lexicon[P.REQUEST].search(text, position):
        position = request.start() + 1
        verb, start = request[request.lastindex or 0], request.start(request.lastindex or 0)
        if lexicon[P.NOT_ORDER].match(text, start):
            continue
        unknown = verb not in lexicon.vocabulary and _OBJECT.match(text, request.end())
        if (unknown and not lexicon[P.QUESTION].match(text, start)) or lexicon[P.ORDER].match(
            text, start
        ):
            verbs.append(verb)
    return verbs
