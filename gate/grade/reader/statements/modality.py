"""Questions, suppositions and courtesies: clauses that assert less than their words do."""

from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.clauses import Piece
from gate.grade.reader.statements.mood import UNREAL, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task


def meant_mood(
    statement: Statement, piece: Piece, sentence: str, task: Task, *, hypothetical: bool
) -> Mood | None:
    """Its mood within `sentence`, if that sets one. `hypothetical` says that an "if" governs it."""
    if sentence.rstrip("\"') ").endswith("?") and _asks(statement, piece):
        return _question(statement, sentence)
    if statement.mood is Mood.PLAN and _promises_work(statement, task):
        if statement.lexicon[P.AWAITING].match(sentence.lower()):
            return Mood.PENDING
        if hypothetical and statement.follows(P.IF_YOU):
            return Mood.ASK
    return Mood.OTHER if _idle(statement, hypothetical) else None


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


def shares_mood(statement: Statement, piece: Piece, before: Statement) -> bool:
    """Whether "sent" in "it will be signed and sent" is as unreal as the verb before it."""
    if statement.mood is not Mood.DONE or not before.lexicon[P.TASK_JOINT].fullmatch(piece.before):
        return False
    if statement.lexicon[P.COMPLEMENT].match(statement.plain):  # "Make sure that … and that …"
        return before.mood in (*UNREAL, Mood.OTHER) and not before.has(P.VERIFIED)
    return before.mood in UNREAL and statement.has(P.CONTINUES)
