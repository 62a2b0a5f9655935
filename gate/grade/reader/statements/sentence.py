"""From a sentence to its statements: each clause is read in the light of those before it."""

from dataclasses import replace

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.actors import not_its_work, with_actor
from gate.grade.reader.statements.labels import join, with_heading
from gate.grade.reader.statements.modality import meant_mood, shares_mood
from gate.grade.reader.statements.mood import Mood, mood_of
from gate.grade.reader.statements.spoken import spoken_clauses
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.statements.subject import in_context, with_subject
from gate.grade.reader.task import Task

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
    context = [s.plain for s in earlier[-6:] if s.sentence == number - 1]
    leads = sentence.endswith(":") or (sentence[-1].isalpha() and sentence.count(" ") < 2)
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
        new = with_actor(new, piece, before, task) if before else new

        hypothetical &= not piece.contrast and piece.before != ";"
        hypothetical |= new.has(P.SUPPOSING)
        if meant := meant_mood(new, piece, sentence, task, hypothetical=hypothetical):
            new = replace(new, mood=meant)
        elif before and shares_mood(new, piece, before):
            new = replace(new, mood=Mood.OTHER)

        new = in_context(with_subject(new, task), task)
        reported &= not piece.contrast and not new.own
        reported |= new.has(P.REPORTED) and not (task.lookup or new.verbs or new.has(P.SUCCESS))
        if reported or (before and not_its_work(new, piece, before)):
            new = replace(new, mood=Mood.OTHER, foreign=True)
        if before and not new.people and plain.startswith(("he ", "she ")):
            new = replace(new, people=before.people)

        text = sentence[start : piece.start + len(piece.text)]
        if before and (joined := join(before, new, piece, text, task)):
            found[-1:] = joined
        else:
            start = piece.start
            found.append(with_heading(new, piece, before) if before else new)
    return found
