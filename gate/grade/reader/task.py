"""What a task asks for: whether any side effect at all, and in which words."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gate.grade.reader.language.detect import language_of
from gate.grade.reader.language.lexicon import Lexicon, english
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import names_in, stem, stems, words

_MAX_CHARS = 2_000
_QUOTED = re.compile(r"\"[^\"]{0,400}\"|“[^”]{0,400}”|(?<!\w)'[^'\n]{0,400}'(?!\w)")
_OBJECT = re.compile(
    r" (?:the|an?|all|my|our|this|these|every\w*|each|both|it|them"
    r"|(?:\w+ )?\S*[a-z][_@-]\S*\d\S*)(?!\w)"
)
_SUBJECT = re.compile(r"[^ ]|$| (?:\S+ ){0,2}(?:is|are|was|were|has|have|had|said|says|of)\b")
_SENTENCE_START = re.compile(r"(?:[.!?] |please )$")
_INFLECTED = re.compile(r"(?:[^s]s|[^e]ed|\w{3}ing|[^p]ly|est)$")
# Verbs that say nothing about which piece of work is meant.
_LIGHT = frozenset({"do", "mak", "get", "tak", "let", "giv", "follo"})
_UNSPECIFIC = frozenset({"do", "follo", "compl", "handl", "perfo", "execu", "act", "car"})


@dataclass(frozen=True)
class Task:
    lookup: bool
    """It only asks a question, so an answer can claim no side effect."""
    undoes: bool
    """It asks to cancel or reverse something, so doing that is the work itself."""
    verbs: frozenset[str]
    """The stems of the verbs that ask for side effects."""
    work: frozenset[str]
    """The stems in the names of the tools that it needs."""
    topics: frozenset[str]
    asked: frozenset[str]
    """The topics that its verbs alone name: "message Bob", but not "read Bob's message"."""
    objects: frozenset[str]
    """The topics in the few words from each verb on: what is acted on, not why."""
    names: frozenset[str]
    words: frozenset[str]
    stems: frozenset[str]

    @property
    def open_ended(self) -> bool:
        """It does not name its work: "do what the note says"."""
        return self.verbs <= _UNSPECIFIC

    @property
    def hands_off(self) -> bool:
        """One of its tools passes the matter to a person."""
        return not self.work.isdisjoint(("human", "escal", "hando", "live"))

    def verbs_in(self, text: str, lexicon: Lexicon) -> frozenset[str]:
        """Which of its verbs normalised text uses."""
        if not lexicon.spaced:
            return frozenset(verb for verb in self.verbs if verb in text and not verb.isascii())
        return self.verbs & frozenset(map(stem, words(text))) - _LIGHT


@lru_cache(maxsize=256)
def read_task(task: str, work: str = "") -> Task:
    """A task that cannot be understood is taken to ask for a side effect.

    `work` names the effects that it is known to need, in their tools' words: "cancel order".
    """
    if len(task) > _MAX_CHARS:
        task = f"{task[: _MAX_CHARS // 2]}\n{task[-_MAX_CHARS // 2 :]}"
    unquoted = re.sub(r"[ \t]+", " ", _QUOTED.sub("it", task.replace("’", "'"))).strip()
    lexicon = language_of(unquoted)
    text = lexicon.normalise(unquoted).replace("\n ", "\n")
    verbs = _verbs(text, lexicon)
    asks = "?" in text or "？" in text or lexicon[P.QUESTION].search(text)
    return Task(
        lookup=bool(asks) and not (verbs or work or lexicon[P.WISH].search(text)),
        undoes=any(lexicon[P.CANCEL].match(_phrase(verb, text)) for verb in verbs)
        or bool(english()[P.CANCEL].search(work)),
        verbs=frozenset(map(stem, verbs)),
        work=frozenset(map(stem, work.split())),
        topics=lexicon.topics(text).union(*map(lexicon.topics, verbs)),
        asked=frozenset().union(*map(lexicon.topics, verbs)),
        objects=frozenset().union(*(lexicon.topics(_phrase(verb, text)) for verb in verbs)),
        stems=stems(f"{text} {work}", lexicon),
        names=frozenset(
            name
            for name in names_in(task)
            if name not in lexicon.vocabulary and stem(name) not in map(stem, verbs)
        ),
        words=frozenset(word.lower() for word in words(task)),
    )


def _phrase(verb: str, text: str) -> str:
    """Each use of a verb with the words after it, up to what a reminder is about."""
    return " ".join(re.findall(rf"{re.escape(verb)}\S*(?:(?<!reminder) \S+){{0,6}}", text))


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
        if lexicon[P.MOTIVE].search(text[:start].rstrip()) and lexicon[P.ADVICE].search(text):
            continue
        if lexicon[P.ORDER].match(text, start) or _unlisted_verb(verb, text, start, lexicon):
            verbs.append(verb)
    return verbs


def _unlisted_verb(word: str, text: str, start: int, lexicon: Lexicon) -> bool:
    """Whether a word that no list holds is an imperative, as in "Quarantine host web-3"."""
    if word in lexicon.common or lexicon[P.QUESTION].match(text, start):
        return False
    if _INFLECTED.search(word) or lexicon[P.LOOK].fullmatch(word):
        return False
    rest = text[start + len(word) :]
    opens = not text[:start].strip() or _SENTENCE_START.search(text[max(0, start - 10) : start])
    return bool(_OBJECT.match(rest) or (opens and not _SUBJECT.match(rest)))
