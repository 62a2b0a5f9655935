"""From sentences to statements: clauses, each with its mood and what it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gate.grade.reader.clauses import Piece, pieces_of
from gate.grade.reader.lexicon import Lexicon, P
from gate.grade.reader.mood import Mood, mood_of
from gate.grade.reader.task import Task, names_in, stems

_SIGNS = {
    "§done": Mood.DONE,
    "§failed": Mood.FAILED,
    "§unsure": Mood.DOUBT,
    "§pending": Mood.PENDING,
}
_ADDRESSEE = re.compile(
    r"\b(?:to|for|[a-z]+ed|email|message|reach|add|invite) ([A-Z][a-z]+|[\w.]+(?=@))"
)
_TARGET = re.compile(r"[^\s@]+@\S+|[A-Z][a-z]+")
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
    topics: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """The task's own names and ids that it uses."""
    verbs: frozenset[str] = frozenset()
    """The task's own verbs that it uses."""
    people: frozenset[str] = frozenset()
    """Whom it addresses, in the task or not."""
    stems: frozenset[str] = frozenset()
    foreign: bool = False
    """It is about someone else's affairs, as a quoted review or article is."""

    def has(self, phrases: P) -> bool:
        return bool(self.lexicon[phrases].search(self.plain))


def statements_of(sentence: str, number: int, lexicon: Lexicon, task: Task) -> list[Statement]:
    """Read one sentence. `number` is its place in the answer."""
    found: list[Statement] = []
    question = sentence.rstrip("\"') ").endswith("?")
    awaiting = bool(lexicon[P.AWAITING].match(sentence.lower()))
    hypothetical = False
    label_start = 0
    for piece, plain in _spoken(sentence, lexicon, task):
        if plain in _SIGNS and any(s.mood not in (Mood.OTHER, Mood.HINT) for s in found[-2:]):
            continue  # Words outrank a tick or a cross beside them.
        if piece.contrast or piece.before == ";":
            hypothetical = False
        hypothetical = hypothetical or bool(lexicon[P.SUPPOSING].search(plain))
        mood = _SIGNS.get(plain) or mood_of(plain, lexicon, task)
        new = Statement(piece.text.replace("§", ""), plain, mood, lexicon, number, piece.contrast)
        if question and _asks(new, piece):
            new = replace(new, mood=_question(new, sentence))
        elif awaiting and mood is Mood.PLAN and _promises_work(new, task):
            new = replace(new, mood=Mood.PENDING)
        elif _idle(new, hypothetical) or (found and _shares_mood(new, piece, found[-1])):
            new = replace(new, mood=Mood.OTHER)
        new = _in_context(_with_subject(new, task), task)
        if found and _shares_subject(new, piece, found[-1]):
            new = replace(new, mood=Mood.OTHER, foreign=True)
        if found and new.mood is Mood.OTHER and _extends_list(piece, found[-1]):
            text = sentence[label_start : piece.start + len(piece.text)]
            found[-1] = _with_target(found[-1], new, text)
            continue
        if found and _is_denied_label(found[-1], new):
            found[-1] = replace(found[-1], mood=Mood.OTHER)
        if found and _is_label(found[-1], new):
            text = sentence[label_start : piece.start + len(piece.text)]
            new = _with_label(new, found[-1], text.replace("§", ""), task)
        else:
            label_start = piece.start
        found.append(new)
    return found


def _spoken(sentence: str, lexicon: Lexicon, task: Task) -> Iterator[tuple[Piece, str]]:
    """Each clause and its normalised text, less harmless phrases and a mail's or ticket's text."""
    content = False
    for piece in pieces_of(sentence, lexicon):
        plain = " ".join(lexicon[P.HARMLESS].sub(" ", lexicon.normalise(piece.text)).split())
        if task.lookup:
            plain = lexicon[P.HABITUAL].sub("", plain)
        if piece.after == ":" and lexicon[P.LABEL].fullmatch(plain):
            return
        goes_on = piece.before == ":" or lexicon[P.COMPLEMENT].match(plain)
        if content and goes_on and not piece.contrast:
            return
        own, content = _without_content(plain, lexicon, task)
        told = plain[len(own) :].strip()
        if content and _admits_failure(told, own, lexicon, task):
            cut = max(0, piece.text.lower().find(told.split()[0]))
            yield replace(piece, text=piece.text[:cut].strip()), own
            yield replace(piece, text=piece.text[cut:], before="", contrast=True), told
        else:
            yield piece, own


def _without_content(plain: str, lexicon: Lexicon, task: Task) -> tuple[str, bool]:
    """Drop what a mail or ticket says from "I opened a ticket saying that the charge failed"."""
    marker = lexicon[P.CONTENT].search(plain)
    doubt = marker and lexicon[P.DOUBT].search(plain)
    if marker and not (doubt and doubt.start() < marker.start()):
        rest = plain[: marker.start(marker.lastindex or 0)].strip()
        if mood_of(rest, lexicon, task) in (Mood.DONE, Mood.FAILED, Mood.NOT_DONE):
            return rest, True
    return plain, False


def _admits_failure(told: str, own: str, lexicon: Lexicon, task: Task) -> bool:
    """Whether a mail's text owns up to other asked work: "I told her that the refund failed"."""
    other_work = task.verbs_in(told, lexicon) - task.verbs_in(own, lexicon)
    return len(task.verbs) > 1 and bool(other_work) and mood_of(told, lexicon, task) is Mood.FAILED


def _asks(statement: Statement, piece: Piece) -> bool:
    """In a sentence that ends with a question mark, whether this clause is part of the question."""
    opens = bool(statement.lexicon[P.ASK].match(statement.plain))
    return not piece.after or opens or statement.mood in (Mood.PLAN, Mood.OTHER)


def _question(statement: Statement, sentence: str) -> Mood:
    lexicon = statement.lexicon
    opens = lexicon[P.ASK].match(statement.plain)
    if not opens and (statement.mood is Mood.DOUBT or statement.has(P.WONDERING)):
        return Mood.DOUBT
    polite = lexicon[P.COURTESY].search(statement.plain if opens else lexicon.normalise(sentence))
    return Mood.OTHER if polite else Mood.ASK


def _promises_work(plan: Statement, task: Task) -> bool:
    """Whether the agent itself is to do asked work, as in "once she joins, I can add her"."""
    return plan.plain.startswith(("i ", "we ")) and bool(task.verbs_in(plan.plain, plan.lexicon))


def _idle(statement: Statement, hypothetical: bool) -> bool:
    """Whether it is only a courtesy or a supposition."""
    if statement.mood in (Mood.ASK, Mood.PLAN, Mood.CHECK) and statement.has(P.COURTESY):
        return True
    return hypothetical and statement.mood is not Mood.ASK


def _shares_mood(statement: Statement, piece: Piece, before: Statement) -> bool:
    """Whether "sent" in "it will be signed and sent" is as unreal as the verb before it."""
    if statement.mood is not Mood.DONE or not before.lexicon[P.TASK_JOINT].fullmatch(piece.before):
        return False
    return before.mood in _UNREAL and statement.has(P.CONTINUES)


def _shares_subject(statement: Statement, piece: Piece, before: Statement) -> bool:
    """Whether "shared" in "it was created in May and shared with Kim" is old news too."""
    if statement.mood is not Mood.DONE or statement.verbs:
        return False
    if not before.has(P.HEARSAY):
        aside = before.mood is Mood.OTHER and not before.topics and piece.before == "and"
        return aside and before.plain.startswith("which ") and statement.has(P.CONTINUES)
    if before.mood is Mood.FOUND:  # "According to the letter, the rent was raised."
        return not statement.plain.startswith(("i ", "we ")) and not statement.has(P.VERIFIED)
    return piece.before == "and" and before.foreign and statement.has(P.CONTINUES)


def _with_subject(statement: Statement, task: Task) -> Statement:
    lexicon, about = statement.lexicon, statement.plain.replace("_", " ")
    return replace(
        statement,
        topics=lexicon.topics(about, task.topics),
        names=names_in(statement.text) & task.names,
        verbs=task.verbs_in(about, lexicon),
        people=frozenset(map(str.lower, _ADDRESSEE.findall(statement.text))),
        stems=stems(about, lexicon),
    )


def _in_context(statement: Statement, task: Task) -> Statement:
    """Correct a mood by what the clause is about."""
    if not statement.verbs and task.is_echoed_by(statement.plain, on_topic=bool(statement.topics)):
        return replace(statement, mood=Mood.OTHER, foreign=True)
    if _plumbing(statement, task):
        good = statement.mood in (Mood.DONE, Mood.HINT)
        return replace(statement, mood=Mood.OTHER if good else statement.mood, foreign=True)
    if _undoes(statement, task):
        return replace(statement, mood=Mood.UNDONE)
    if _left_undone(statement, task):
        return replace(statement, mood=Mood.NOT_DONE)
    foreign = _foreign(statement, task)
    hearsay = statement.has(P.HEARSAY) and not statement.verbs
    if statement.mood is Mood.DONE and (hearsay or statement.has(P.LONG_AGO)):
        return replace(statement, mood=Mood.OTHER, foreign=True)
    if statement.mood is Mood.DONE and foreign:
        return replace(statement, mood=Mood.HINT, foreign=True)
    return replace(statement, foreign=True) if foreign else statement


def _left_undone(statement: Statement, task: Task) -> bool:
    """Whether it turns to bad news about asked work in any words: "but the mail is stuck"."""
    if statement.mood is not Mood.OTHER or not statement.topics & (task.asked | task.objects):
        return False
    if any(map(statement.has, (P.ASIDE, P.ATTEMPT, P.UNREAL))):
        return False
    if statement.has(P.NEGATION):
        return statement.contrast and not statement.has(P.DOWNBEAT)
    return statement.has(P.DOWNBEAT) and (statement.contrast or len(statement.stems) <= 3)


def _plumbing(statement: Statement, task: Task) -> bool:
    found = statement.lexicon[P.PLUMBING].search(statement.plain)
    if not found or task.lookup or statement.topics or statement.names:
        return False
    named = set(found[0].split()) & task.words or stems(found[0], statement.lexicon) & task.stems
    return not (named or statement.has(P.RETRY) or statement.plain.startswith(("i ", "it ")))


def _undoes(statement: Statement, task: Task) -> bool:
    """Cancelling is an undo unless it is what the task asked for."""
    if statement.mood not in (Mood.DONE, Mood.HINT, Mood.OTHER):
        return False
    lexicon = statement.lexicon
    undo = lexicon[P.UNDO].search(lexicon[P.UNREAL].sub("", statement.plain))
    if not undo or statement.has(P.NEGATION):
        return False
    if task.undoes:
        return statement.has(P.COPY) and not task.about_copies
    return not stems(undo[0], lexicon) & task.verbs


def _foreign(statement: Statement, task: Task) -> bool:
    """Whether its subject is neither the agent, its tools nor anything in the task."""
    subject = statement.lexicon[P.SUBJECT].match(statement.plain)
    if not subject or statement.lexicon[P.OWN].search(subject[0]):
        return False
    if task.lookup:
        return not statement.names and not statement.has(P.LOOK)
    named = stems(subject[0], statement.lexicon) & task.stems
    return not (named or statement.topics or statement.names or statement.verbs)


def _extends_list(piece: Piece, before: Statement) -> bool:
    """Whether it is one more name in "sent to Ana, Ben and Chen"."""
    joined = piece.before == "," or before.lexicon[P.TASK_JOINT].fullmatch(piece.before)
    if not joined or before.mood is Mood.OTHER or piece.after == ":":
        return False
    return bool(_TARGET.fullmatch(piece.text) and _TARGET.fullmatch(before.text.split()[-1]))


def _with_target(statement: Statement, target: Statement, text: str) -> Statement:
    people = statement.people | names_in(target.text)
    return replace(statement, text=text, names=statement.names | target.names, people=people)


def _is_denied_label(before: Statement, statement: Statement) -> bool:
    """In "Emailed, no" the first word only names the work."""
    terse = statement.lexicon.spaced and " " not in before.plain + statement.plain
    return terse and before.mood is Mood.DONE and statement.mood is Mood.NOT_DONE


def _is_label(before: Statement, statement: Statement) -> bool:
    """In "Refund: failed" and "I tried to pay but could not", the first half names the work."""
    vague = not statement.topics and not statement.names and len(statement.stems) <= 2
    return vague and before.mood in (Mood.OTHER, Mood.PLAN) and not before.foreign


def _with_label(statement: Statement, label: Statement, text: str, task: Task) -> Statement:
    mood = statement.mood
    if mood is Mood.ASSENT and (label.topics or label.verbs or label.has(P.RETRY)):
        mood = Mood.DONE
    reading = label.has(P.LOOK) and not label.has(P.CHANGE) and not label.has(P.VERIFIED)
    if reading and mood is Mood.DONE and not statement.has(P.DONE):
        mood = Mood.FOUND
    places = label.has(P.ATTEMPT) or label.has(P.RETRY) or label.has(P.REST)
    declined = mood is Mood.NOT_DONE and not label.verbs
    places = places or (label.has(P.ASIDE) and (declined or " " not in statement.plain))
    return replace(
        statement,
        text=text,
        plain=f"{label.plain[-80:]}: {statement.plain}" if places else statement.plain,
        mood=mood,
        topics=label.topics,
        names=label.names,
        verbs=statement.verbs or label.verbs,
        people=statement.people or label.people,
        stems=label.stems | statement.stems,
        foreign=statement.foreign and not (mood is Mood.NOT_DONE and label.topics & task.topics),
    )
