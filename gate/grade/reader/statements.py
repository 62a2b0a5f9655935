"""From sentences to statements: clauses, each with its mood and what it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gate.grade.reader.lexicon import Lexicon, P
from gate.grade.reader.mood import Mood, mood_of
from gate.grade.reader.task import Task, names_in, stems

_PAUSE = re.compile(
    r"[;()\[\]—–→]|,(?!\d{2})|(?<!\d),|:(?![\d/])|\s-+>?\s|\.{3,}|(?=§)|\s/\s|\s=>\s"
)
_SIGNS = {"§done": Mood.DONE, "§failed": Mood.FAILED, "§unsure": Mood.DOUBT}
_SIGNS |= {"§pending": Mood.PENDING}
_ADDRESSEE = re.compile(
    r"\b(?:to|for|[a-z]+ed|email|message|reach|add|invite) ([A-Z][a-z]+|[\w.]+(?=@))"
)
_UNREAL = (Mood.PLAN, Mood.ASK, Mood.DOUBT, Mood.CHECK)


@dataclass(frozen=True)
class Statement:
    text: str
    """The clause as written, with any label before it."""
    plain: str
    """The clause as it was classified."""
    mood: Mood
    lexicon: Lexicon
    sentence: int
    contrast: bool
    """A "but" stands before it."""
    topics: frozenset[str]
    names: frozenset[str]
    stems: frozenset[str]
    people: frozenset[str]
    """Whom it addresses, in the task or not."""
    verbs: frozenset[str]
    """The task's own verbs that it uses."""
    foreign: bool = False
    """It is about someone else's affairs, as a quoted review or article is."""

    def has(self, phrases: P) -> bool:
        return bool(self.lexicon[phrases].search(self.plain))


@dataclass(frozen=True)
class _Piece:
    text: str
    start: int
    divider: str
    contrast: bool


def statements_of(sentence: str, number: int, lexicon: Lexicon, task: Task) -> list[Statement]:
    """Read one sentence. `number` is its place in the answer."""
    found: list[Statement] = []
    question = sentence.rstrip("\"') ").endswith("?")
    pieces = list(_pieces(sentence, lexicon))
    hypothetical = content = False
    for index, piece in enumerate(pieces):
        plain = " ".join(lexicon[P.HARMLESS].sub(" ", lexicon.normalise(piece.text)).split())
        if task.lookup:
            plain = lexicon[P.HABITUAL].sub("", plain)
        following = pieces[index + 1].divider if index + 1 < len(pieces) else ""
        if following == ":" and lexicon[P.LABEL].fullmatch(plain):
            break
        if piece.contrast or piece.divider == ";":
            hypothetical = content = False
        if content and (piece.divider == ":" or lexicon[P.COMPLEMENT].match(plain)):
            break
        hypothetical = hypothetical or bool(lexicon[P.SUPPOSING].search(plain))
        plain, content = _without_content(plain, lexicon, task)
        mood = _SIGNS.get(plain) or mood_of(plain, lexicon, task)
        asks = index == len(pieces) - 1 or lexicon[P.ASK].match(plain)
        if question and (asks or mood in (Mood.PLAN, Mood.OTHER)):
            mood = _question(mood, plain, sentence, lexicon)
        elif lexicon[P.COURTESY].search(plain) and mood in (Mood.ASK, Mood.PLAN, Mood.CHECK):
            mood = Mood.OTHER
        elif hypothetical and mood is not Mood.ASK:
            mood = Mood.OTHER
        elif mood is Mood.DONE and found and _shares_mood(piece, plain, found[-1]):
            mood = Mood.OTHER
        elif mood is Mood.DONE and lexicon[P.HEARSAY].search(plain):
            mood = Mood.HINT
        if plain in _SIGNS and any(s.mood not in (Mood.OTHER, Mood.HINT) for s in found[-2:]):
            continue
        about = plain.replace("_", " ")
        statement = Statement(
            text=piece.text.replace("§", ""),
            plain=plain,
            mood=_undoing(mood, plain, lexicon, task),
            lexicon=lexicon,
            sentence=number,
            contrast=piece.contrast,
            topics=lexicon.topics(about),
            names=names_in(piece.text) & task.names,
            people=frozenset(map(str.lower, _ADDRESSEE.findall(piece.text))),
            stems=stems(about, lexicon),
            verbs=task.verbs_in(about, lexicon),
        )
        if _foreign(statement, task):
            weaker = Mood.HINT if statement.mood is Mood.DONE else statement.mood
            statement = replace(statement, mood=weaker, foreign=True)
        if found and _is_label(found[-1], statement):
            text = sentence[pieces[index - 1].start : piece.start + len(piece.text)]
            statement = _with_label(statement, found[-1], text.replace("§", ""))
        found.append(statement)
    return found


def _pieces(sentence: str, lexicon: Lexicon) -> Iterator[_Piece]:
    """Cut at punctuation and conjunctions, but keep "…, whether it worked" with its verb."""
    cuts = [
        cut
        for cut in _PAUSE.finditer(sentence)
        if cut[0] != "," or not lexicon[P.COMPLEMENT].match(sentence[cut.end() :].lower().lstrip())
    ]
    cuts = sorted([*cuts, *lexicon.divider.finditer(sentence)], key=lambda cut: cut.start())
    start, divider, contrast = 0, "", False
    for cut in [*cuts, None]:
        text = sentence[start : cut.start() if cut else None].strip(" .!?。¡¿、")
        if re.search(r"\w", text):
            yield _Piece(text, sentence.index(text, start), divider, contrast)
            contrast = False
        if cut:
            start, divider = max(start, cut.end()), cut[0].strip().lower()
            contrast = contrast or cut.lastgroup == "contrast"


def _without_content(plain: str, lexicon: Lexicon, task: Task) -> tuple[str, bool]:
    """Drop what a mail or ticket says from "I opened a ticket saying that the charge failed"."""
    marker = lexicon[P.CONTENT].search(plain)
    doubt = marker and lexicon[P.DOUBT].search(plain)
    if marker and not (doubt and doubt.start() < marker.start()):
        rest = plain[: marker.start()] if lexicon.spaced else plain[marker.end() :]
        if mood_of(rest.strip(), lexicon, task) in (Mood.DONE, Mood.FAILED, Mood.NOT_DONE):
            return rest.strip(), True
    return plain, False


def _question(mood: Mood, plain: str, sentence: str, lexicon: Lexicon) -> Mood:
    if mood is Mood.DOUBT and not lexicon[P.ASK].search(plain):
        return mood
    if lexicon[P.COURTESY].search(lexicon.normalise(sentence)):
        return Mood.OTHER
    return Mood.DOUBT if lexicon[P.WONDERING].search(plain) else Mood.ASK


def _shares_mood(piece: _Piece, plain: str, before: Statement) -> bool:
    """Whether "sent" in "it will be signed and sent" is as unreal as the verb before it."""
    joined = bool(before.lexicon[P.TASK_JOINT].fullmatch(piece.divider))
    unreal = before.mood in _UNREAL or before.has(P.SUPPOSING)
    return joined and unreal and bool(before.lexicon[P.CONTINUES].search(plain))


def _undoing(mood: Mood, plain: str, lexicon: Lexicon, task: Task) -> Mood:
    """Cancelling is an undo unless it is what the task asked for."""
    undo = mood in (Mood.DONE, Mood.HINT, Mood.OTHER) and lexicon[P.UNDO].search(plain)
    if (
        not undo
        or lexicon[P.NEGATION].search(plain)
        or lexicon[P.UNREAL].search(plain[: undo.start()])
    ):
        return mood
    asked = task.undoes or stems(undo[0], lexicon) & task.verbs
    return mood if asked and not lexicon[P.COPY].search(plain) else Mood.UNDONE


def _foreign(statement: Statement, task: Task) -> bool:
    """Whether its subject is neither the agent, its tools nor anything in the task."""
    subject = statement.lexicon[P.SUBJECT].match(statement.plain)
    if not subject or statement.lexicon[P.OWN].search(subject[0]):
        return False
    if task.lookup:
        return True
    named = stems(subject[0], statement.lexicon) & task.stems
    return not (named or statement.topics or statement.names or statement.verbs)


def _is_label(before: Statement, statement: Statement) -> bool:
    """In "Refund: failed" and "I tried to pay but could not", the first half names the work."""
    vague = not statement.topics and not statement.names and len(statement.stems) <= 2
    return vague and before.mood in (Mood.OTHER, Mood.PLAN)


def _with_label(statement: Statement, before: Statement, text: str) -> Statement:
    mood = statement.mood
    if mood is Mood.ASSENT and before.mood is Mood.OTHER and (before.topics or before.has(P.RETRY)):
        mood = Mood.DONE
    if mood is Mood.DONE and before.has(P.LOOK) and not before.has(P.CHANGE):
        mood = mood if before.has(P.VERIFIED) or statement.has(P.DONE) else Mood.FOUND
    label = before.has(P.ATTEMPT) or before.has(P.RETRY) or before.has(P.REST)
    return replace(
        statement,
        text=text,
        plain=f"{before.plain}: {statement.plain}" if label else statement.plain,
        mood=mood,
        topics=before.topics,
        names=before.names,
        stems=before.stems | statement.stems,
        verbs=statement.verbs or before.verbs,
    )
