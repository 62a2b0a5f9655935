"""From a sentence to its statements: each clause is read in the light of those before it."""

import re
from dataclasses import replace

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.clauses import Piece, spoken_clauses
from gate.grade.reader.statements.mood import UNREAL, Mood, mood_of
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.statements.subject import with_subject
from gate.grade.reader.task import Task

_JOINTS = (",", "and", "then", "and then")
_HAS_NOT = re.compile(r"\b(?:have|had) not\b")
_SIGNS = {
    "§done": Mood.DONE,
    "§failed": Mood.FAILED,
    "§unsure": Mood.DOUBT,
    "§pending": Mood.PENDING,
}


def statements_of(
    sentence: str, earlier: list[Statement], lexicon: Lexicon, task: Task
) -> list[Statement]:
    """Read one sentence. `earlier` holds the statements of those before it."""
    number = earlier[-1].sentence + 1 if earlier else 0
    leads = sentence.endswith(":") or (sentence[-1].isalpha() and sentence.count(" ") < 2)
    context = [s.plain for s in earlier[-6:] if s.sentence == number - 1]
    found: list[Statement] = []
    hypothetical = reported = False
    start = 0
    for piece, plain in spoken_clauses(sentence, lexicon, task):
        if plain in _SIGNS and any(s.mood not in (Mood.OTHER, Mood.HINT) for s in found[-2:]):
            continue  # Words outrank a tick or a cross beside them.
        before = found[-1] if found else None
        mood = _SIGNS.get(plain) or mood_of(plain, lexicon, task)
        new = Statement(piece.text.replace("§", ""), plain, mood, lexicon, number, piece.contrast)
        new = replace(new, own=new.has(P.SELF), context="; ".join(context), leads=leads)
        context.append(plain)
        if before and piece.before in _JOINTS and new.has(P.CONTINUES):
            # As in "I have not paid, filed or sent it".
            is_listed = piece.before == "," and " or " in sentence[piece.end - len(piece.text) :]
            new = _continuing(new, before, task, is_listed=is_listed)

        hypothetical &= not piece.contrast and piece.before != ";"
        hypothetical |= new.has(P.SUPPOSING)
        new = with_subject(replace(new, mood=_meant(new, piece, sentence, hypothetical)), task)
        reported &= not piece.contrast and not new.own
        reported |= new.has(P.REPORTED) and not (task.lookup or new.verbs or new.has(P.SUCCESS))
        is_a_cause = piece.before == "because" and before and before.mood is Mood.FAILED
        if reported or (is_a_cause and new.mood is Mood.DONE and not (new.own or new.verbs)):
            new = replace(new, mood=Mood.OTHER, foreign=True)

        if before and _is_label(before, new):
            new = _with_label(new, before, sentence[start : piece.end].replace("§", ""))
        else:
            start = piece.end - len(piece.text)
        found.append(new)
    return found


def _continuing(
    statement: Statement, before: Statement, task: Task, *, is_listed: bool
) -> Statement:
    """A clause with no subject has that of the last, and is as unreal: "I will sign and send"."""
    if before.mood in UNREAL or before.has(P.HEARSAY):
        return replace(statement, mood=Mood.OTHER) if statement.mood is Mood.DONE else statement
    if not before.own:
        return statement
    if is_listed and statement.mood is Mood.DONE and _HAS_NOT.search(before.plain):
        denial = f"i have not {statement.plain}"
        return replace(statement, plain=denial, mood=Mood.NOT_DONE, own=True)
    vague = statement.mood in (Mood.HINT, Mood.OTHER)
    done = vague and mood_of(f"i {statement.plain}", statement.lexicon, task) is Mood.DONE
    return replace(statement, own=True, mood=Mood.DONE if done else statement.mood)


def _meant(statement: Statement, piece: Piece, sentence: str, hypothetical: bool) -> Mood:
    """Questions, suppositions and courtesies assert less than their words do."""
    lexicon, mood = statement.lexicon, statement.mood
    opens = lexicon[P.ASK].match(statement.plain)
    asks = not piece.after or opens or mood in (Mood.PLAN, Mood.OTHER)
    if asks and sentence.rstrip("\"') ").endswith("?"):
        if not opens and (mood is Mood.DOUBT or statement.has(P.WONDERING)):
            return Mood.DOUBT
        polite = lexicon[P.COURTESY].search(
            statement.plain if opens else lexicon.normalise(sentence)
        )
        return Mood.OTHER if polite else Mood.ASK
    polite_step = mood in (Mood.ASK, Mood.PLAN, Mood.CHECK) and statement.has(P.COURTESY)
    return Mood.OTHER if polite_step or (hypothetical and mood is not Mood.ASK) else mood


def _is_label(before: Statement, statement: Statement) -> bool:
    """Whether a clause only names the work, and lends that to the next: "Refund: failed"."""
    vague = not statement.topics and not statement.names and len(statement.stems) <= 2
    subject = statement.lexicon[P.SUBJECT].match(statement.plain)
    if subject and not statement.lexicon[P.OWN].search(subject[0]) and before.has(P.SUBJECT):
        return False
    return vague and before.mood in (Mood.OTHER, Mood.PLAN) and not before.foreign


def _with_label(statement: Statement, label: Statement, text: str) -> Statement:
    """`text` is both as they were written."""
    mood = Mood.DONE if statement.mood is Mood.ASSENT and label.topics else statement.mood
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
        stems=label.stems | statement.stems,
        foreign=statement.foreign and not (mood is Mood.NOT_DONE and label.topics),
    )
