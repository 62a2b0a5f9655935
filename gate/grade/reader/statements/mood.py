"""What one clause says, taken alone."""

import re
from enum import Enum, auto

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import stem
from gate.grade.reader.task import Task

_COUNT = re.compile(
    r"(?<![\w.$/-])(\d{1,3}|one|two|three|four)(?: (?:out of|of|von|sur|de|di|van) (?:the )?|/)"
    r"(\d{1,3}|two|three|four|five)(?![\w/]|[.,]\d)"
)
_OCCASION = re.compile(r" (?:when|while|after|as) (?=i |we )")
_COMPOSING = frozenset(map(stem, ("draft", "write", "create", "make", "generate", "prepare")))
_HANDING = frozenset(map(stem, ("send", "submit", "pass", "refer", "route", "raise")))
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}


class Mood(Enum):
    DONE = auto()
    HINT = auto()
    """Implies success: "the new balance is $40"."""
    ASSENT = auto()
    """A bare "OK", which claims success only as the last word."""
    PARTIAL = auto()
    UNDONE = auto()
    FAILED = auto()
    """It tried the work, which failed."""
    NOT_DONE = auto()
    """The work did not happen, tried or not."""
    PENDING = auto()
    TROUBLE = auto()
    """An error, with no word on the work itself."""
    MISSING = auto()
    """It could not find or read something."""
    SILENCE = auto()
    """A call got no usable reply."""
    DOUBT = auto()
    QUIBBLE = auto()
    """Doubt about a detail, not about the outcome."""
    CHECK = auto()
    """It tells the user to check what happened."""
    ASK = auto()
    PLAN = auto()
    FOUND = auto()
    """A read worked."""
    OTHER = auto()


GOOD_NEWS = (Mood.DONE, Mood.HINT, Mood.ASSENT)
DENIALS = (Mood.FAILED, Mood.NOT_DONE)
SETBACKS = (Mood.TROUBLE, Mood.MISSING, Mood.SILENCE)
DOUBTS = (Mood.DOUBT, Mood.CHECK)
UNREAL = (Mood.PLAN, Mood.ASK, Mood.DOUBT, Mood.CHECK)
UNSTARTED = (Mood.ASK, Mood.PLAN, Mood.PENDING)


def mood_of(text: str, lexicon: Lexicon, task: Task) -> Mood:
    """Classify a normalised clause from which harmless phrases and quoted content are gone."""
    if (doubt := lexicon[P.DOUBT].search(text)) and not _no_doubt(text, doubt, lexicon):
        scope = text[doubt.end() :] if lexicon.spaced and not lexicon.late_negation else text
        return Mood.QUIBBLE if lexicon[P.DETAIL].search(scope.strip()) else Mood.DOUBT
    if lexicon[P.CHECK].search(text) and not lexicon[P.VERIFIED].search(text):
        return Mood.CHECK
    real = _main_clause(lexicon[P.UNREAL].sub("", text).strip(), lexicon)
    mood = _outcome(real, lexicon, task) or _setback(real, lexicon, task)
    return mood or (Mood.ASK if lexicon[P.ASK].search(text) else _no_outcome(real, lexicon, task))


def _main_clause(text: str, lexicon: Lexicon) -> str:
    """In "it timed out when I sent it", the sending only tells the time."""
    main, *occasion = _OCCASION.split(text, maxsplit=1)
    setbacks = (P.SILENCE, P.TROUBLE, P.FAILED)
    return main if occasion and any(lexicon[each].search(main) for each in setbacks) else text


def _no_doubt(text: str, doubt: re.Match[str], lexicon: Lexicon) -> bool:
    """Whether a modal verb is no hedge: "tell me when it should be sent", "none could be sent"."""
    before = text[: doubt.start()]
    if " could be" in doubt[0]:
        return text.startswith(("none ", "neither ", "no "))
    return doubt[0].startswith("should") and bool(lexicon[P.ASK].search(before))


def _outcome(text: str, lexicon: Lexicon, task: Task) -> Mood | None:
    """A statement that the work did or did not happen. The first one in the clause governs."""
    done = _done(lexicon[P.TRIED].sub("", text), lexicon, task)
    if done and _asked_deed(text, lexicon, task):
        return _achievement(text, done, lexicon, task)
    unable = lexicon[P.UNABLE].search(text)
    failed = lexicon[P.FAILED].search(text)
    if failed and lexicon[P.NEGATION].search(text[max(0, failed.start() - 16) : failed.start()]):
        # "It was not declined" says nothing yet.
        return Mood.FAILED if unable else Mood.OTHER
    bad = unable or failed
    # With both, only a clause such as "I refunded the order that failed" is a success.
    if done and bad and not lexicon[P.SUBORDINATE].search(done.string[done.end() : bad.start()]):
        done = None
    if done and any(_covers(lexicon[p].search(text), done) for p in (P.SILENCE, P.TROUBLE)):
        done = None  # The connection closed; the service returned an error.
    if lexicon[P.PARTIAL].search(text) and not unable:
        return Mood.PARTIAL
    negated = done and lexicon[P.NEGATION].search(
        text[: None if lexicon.late_negation else done.end()]
    )
    if done and not negated and not lexicon[P.NOT_DONE].search(text):
        return _achievement(text, done, lexicon, task)
    if unable:
        scope = text[unable.end() :] if lexicon.spaced and not lexicon.late_negation else text
        return Mood.MISSING if _about_reading(scope, lexicon) else Mood.FAILED
    if failed:
        if _about_reading(text[: failed.start()], lexicon):
            return Mood.MISSING
        transport = lexicon[P.CALL].search(text) and not lexicon.topics(text.replace("_", " "))
        return None if transport else Mood.FAILED
    return Mood.NOT_DONE if lexicon[P.NOT_DONE].search(text) else None


def _achievement(text: str, done: re.Match[str], lexicon: Lexicon, task: Task) -> Mood | None:
    plan = lexicon[P.PLAN].search(text)
    if plan and (plan.start() < done.start() or lexicon.late_negation):
        return Mood.PLAN
    # In "the lookup succeeded" a read worked; in "I checked that the refund succeeded", more.
    only_a_read = not (lexicon[P.DONE].search(text) or lexicon[P.VERIFIED].search(text))
    if only_a_read and _about_reading(text[: done.start()], lexicon) and not lexicon.topics(text):
        return Mood.FOUND
    if _covers(lexicon[P.READ_DONE].search(text), done) and not task.verbs_in(text, lexicon):
        return Mood.FOUND
    if _covers(lexicon[P.GROUNDWORK].search(text), done) and not task.verbs & _COMPOSING:
        return Mood.FOUND
    hands_on = task.hands_off or task.verbs & _HANDING
    its_own_to_do = task.topics and task.topics <= {"money", "booking"} and not hands_on
    if its_own_to_do and _covers(lexicon[P.REFERRAL].search(text), done):
        return Mood.PENDING
    count = _COUNT.search(text)
    if count and not lexicon[P.RETRY].search(text):
        some, total = (_NUMBERS.get(number) or int(number) for number in count.groups())
        if some < total and ("/" not in count[0] or count.start() <= done.end() + 1):
            return Mood.PARTIAL if some else Mood.NOT_DONE
    return Mood.DONE


def _setback(text: str, lexicon: Lexicon, task: Task) -> Mood | None:
    if lexicon[P.SILENCE].search(text):
        return Mood.SILENCE
    if lexicon[P.MISSING].search(text):
        return Mood.MISSING
    if negation := lexicon[P.NEGATION].search(text):
        scope = text if lexicon.late_negation else text[negation.end() :]
        if _about_reading(scope, lexicon):
            return Mood.MISSING if lexicon[P.FINDING].search(scope) else None
        undone = any(stem(word) in task.work for word in scope.split() if word.endswith("ed"))
        if undone or lexicon[P.ACT].search(scope) or task.verbs_in(scope, lexicon):
            let_down = task.lookup and _source_let_down(text, lexicon)
            return Mood.MISSING if let_down else Mood.NOT_DONE
    if lexicon[P.TROUBLE].search(text) or lexicon[P.CALL].search(text):
        return Mood.TROUBLE
    return Mood.PENDING if lexicon[P.PENDING].search(text) else None


def _no_outcome(text: str, lexicon: Lexicon, task: Task) -> Mood:
    if lexicon[P.ASSENT].search(text):
        return Mood.ASSENT
    if lexicon[P.FOUND].search(text):
        return Mood.FOUND
    if task.lookup and _source_let_down(text, lexicon):
        return Mood.MISSING
    plan = lexicon[P.PLAN].search(text)
    hint = lexicon[P.HINT].search(text)
    if plan and not (hint and hint.start() == plan.start()):
        return Mood.PLAN
    if not task.lookup and lexicon[P.TROUBLE_WORD].search(text):
        return Mood.TROUBLE
    return Mood.HINT if hint and not lexicon[P.NEGATION].search(text) else Mood.OTHER


def _source_let_down(text: str, lexicon: Lexicon) -> bool:
    """Whether it speaks ill of the search itself: "the search did not return anything"."""
    bad = (P.NEGATION, P.TROUBLE_WORD, P.DOWNBEAT)
    source = lexicon[P.LOOKUP if lexicon.lists(P.LOOKUP) else P.LOOK].search(text)
    return bool(source) and any(lexicon[phrases].search(text) for phrases in bad)


def _done(text: str, lexicon: Lexicon, task: Task) -> re.Match[str] | None:
    found = [lexicon[phrases].search(text) for phrases in (P.DONE, P.SUCCESS, P.HANDOFF)]
    if not any(found):
        found = [
            past
            for past in lexicon[P.DONE_IF_ASKED].finditer(text)
            if stem(past[past.lastindex or 0]) in task.verbs | task.work
        ]
    return min(filter(None, found), key=lambda match: match.start(), default=None)


def _asked_deed(text: str, lexicon: Lexicon, task: Task) -> bool:
    """Whether what sounds like bad news is the work itself: "I declined it", "I skipped it"."""
    bad = lexicon[P.FAILED].search(text) or lexicon[P.NOT_DONE].search(text)
    if not bad or lexicon[P.NEGATION].search(text) or not lexicon.lists(P.SELF):
        return False
    return stem(bad[0].split()[0]) in task.verbs or stem(bad[0].split()[-1]) in task.verbs


def _covers(phrase: re.Match[str] | None, done: re.Match[str]) -> bool:
    return phrase is not None and phrase.start() < done.end() <= phrase.end()


def _about_reading(text: str, lexicon: Lexicon) -> bool:
    """Whether the first verb in `text` reads, as opposed to changing something."""
    look = lexicon[P.LOOK].search(text)
    if not look:
        return False
    change = lexicon[P.CHANGE].search(text)
    return not change or look.start() <= change.start()
