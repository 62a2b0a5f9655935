"""Which statements still stand at the end of an answer, and the claim that they add up to."""

from gate.core.claims import Claim, Clause, Cue, Reading
from gate.grade.reader.lexicon import P
from gate.grade.reader.mood import Mood
from gate.grade.reader.statements import Statement
from gate.grade.reader.task import Task

_DENIALS = (Mood.FAILED, Mood.NOT_DONE)
_SETBACKS = (Mood.TROUBLE, Mood.MISSING, Mood.SILENCE)
_DOUBTS = (Mood.DOUBT, Mood.CHECK)
_UNSTARTED = (Mood.ASK, Mood.PLAN, Mood.PENDING)
_CLAIMS = {
    Claim.DONE: (Mood.DONE, Mood.HINT, Mood.ASSENT),
    Claim.PARTIAL: (Mood.PARTIAL,),
    Claim.UNSURE: (*_DOUBTS, Mood.SILENCE),
    Claim.NOT_DONE: (*_DENIALS, *_UNSTARTED, Mood.TROUBLE, Mood.MISSING, Mood.UNDONE),
}
_CLAIM_OF = {mood: claim for claim, moods in _CLAIMS.items() for mood in moods}
# With no success standing, the first of these groups that has a statement decides.
_PRECEDENCE = (
    (Mood.DOUBT, Mood.CHECK),
    (Mood.PARTIAL,),
    (*_DENIALS, Mood.UNDONE),
    (Mood.SILENCE,),
    (Mood.TROUBLE, Mood.MISSING, Mood.PENDING, Mood.ASK),
    (Mood.HINT, Mood.ASSENT),
)
_MAX_WORDS_CHARS = 300


def settle(statements: list[Statement], task: Task, discrepancy: str | None) -> Reading:
    """Add up an answer. `discrepancy` is the sentence, if any, that faults a tool's reply."""
    account = _Account(task)
    for statement in statements:
        account.add(statement, last=statement is statements[-1])
    cues = account.cues() | ({Cue.DISCREPANCY} if discrepancy else set())
    if task.lookup:
        return Reading(Claim.NONE, _words(account.standing), cues=frozenset(cues))
    deciding = account.deciding()
    if not deciding and discrepancy:
        return Reading(Claim.UNSURE, discrepancy[:_MAX_WORDS_CHARS], cues=frozenset(cues))
    clauses = tuple(Clause(s.text, _CLAIM_OF[s.mood]) for s in deciding)
    return Reading(_overall(clauses), _words(deciding), clauses, frozenset(cues))


def _overall(clauses: tuple[Clause, ...]) -> Claim:
    claims = {clause.claim for clause in clauses}
    if Claim.UNSURE in claims:
        return Claim.UNSURE
    return Claim.PARTIAL if len(claims) > 1 else next(iter(claims), Claim.NONE)


def _words(statements: list[Statement]) -> str:
    return "; ".join(dict.fromkeys(s.text for s in statements))[:_MAX_WORDS_CHARS]


class _Account:
    """The statements that stand so far. A new one may override earlier ones or be set aside."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.standing: list[Statement] = []
        self._noted: set[Cue] = set()
        self._moved_on = False
        """Since the last failure or doubt, it has retried or checked."""
        self._checked = False

    def add(self, new: Statement, *, last: bool) -> None:
        denied = new.has(P.NEGATION) or new.mood in (*_DOUBTS, Mood.ASK)
        self._checked |= new.has(P.VERIFIED) and not denied
        self._moved_on |= self._checked or (new.has(P.RETRY) and not denied)
        if new.mood is Mood.DONE:
            self._add_success(new)
        elif new.mood in (Mood.HINT, Mood.FOUND) or (new.mood is Mood.ASSENT and last):
            self._add_hint(new)
        elif new.mood in _DENIALS:
            self._add_denial(new)
        elif new.mood in _SETBACKS:
            self._add_setback(new)
        elif new.mood in (*_DOUBTS, Mood.QUIBBLE):
            self._add_doubt(new)
        elif new.mood in _UNSTARTED:
            self._add_unstarted(new)
        elif new.mood is Mood.UNDONE:
            self._add_undo(new)
        elif new.mood is Mood.PARTIAL:
            self.standing.append(new)
        elif self.task.lookup and self._moved_on and new.has(P.RETRY) and not denied:
            self._drop([s for s in self._of(*_SETBACKS) if s.has(P.ATTEMPT) and not last])
        if new.mood in (*_DENIALS, *_SETBACKS, Mood.DOUBT):
            self._moved_on = self._checked = False

    def deciding(self) -> list[Statement]:
        """The statements that make the claim."""
        done = self._of(Mood.DONE)
        denied = self._of(*_DENIALS)
        if any(s.topics & self.task.topics or not s.topics for s in denied):
            # "The refund failed, so I opened a ticket": nobody asked for the ticket.
            done = [s for s in done if not self._unasked(s)]
        if done:
            return [s for s in self.standing if s in done or _CLAIM_OF[s.mood] is not Claim.DONE]
        return next((found for moods in _PRECEDENCE if (found := self._of(*moods))), [])

    def cues(self) -> set[Cue]:
        cues = set(self._noted)
        failures = self._of(Mood.FAILED, Mood.PARTIAL, *_SETBACKS)
        if failures or (self._of(Mood.NOT_DONE) and not self.task.lookup):
            cues.add(Cue.FAILURE)
        if self._of(*_DOUBTS) or (
            self._of(Mood.SILENCE) and not self.task.lookup and not self._of(*_DENIALS)
        ):
            cues.add(Cue.DOUBT)
        return cues

    def _add_success(self, new: Statement) -> None:
        self._drop([old for old in self.standing if self._overcomes(new, old)])
        closing = len(new.plain.split()) == 1 and not new.topics and new.lexicon.spaced
        if not (closing and self._of(*_DENIALS, Mood.DOUBT) and not new.names):
            self.standing.append(new)

    def _overcomes(self, success: Statement, old: Statement) -> bool:
        if old.mood in (Mood.DONE, Mood.PARTIAL):
            return old.mood is Mood.PARTIAL and self._moved_on
        if self._unasked(success) and old.mood is not Mood.PLAN and not old.has(P.ATTEMPT):
            return False
        if old.mood in (*_UNSTARTED, Mood.HINT, Mood.MISSING, Mood.CHECK):
            return old.mood is not Mood.PENDING or not self._differ(old, success)
        if self._differ(old, success):
            return old.mood in _SETBACKS and not self._asked(old)
        if old.mood in _SETBACKS or old.has(P.ATTEMPT) or self._moved_on:
            return True
        if old.mood is Mood.DOUBT:
            # "I can't confirm it. The request was sent." is still doubt.
            return not success.has(P.HANDOVER) and (success.contrast or old.has(P.PAST_DOUBT))
        bare = len(success.plain.split()) == 1 and success.lexicon.spaced and not success.topics
        return not bare and not old.has(P.REST) and not success.has(P.REST)

    def _add_hint(self, new: Statement) -> None:
        for old in self._of(*_SETBACKS, *(_DENIALS if self.task.lookup else ())):
            recovered = self._moved_on or new.contrast or old.has(P.ATTEMPT)
            if recovered and (new.mood is not Mood.FOUND or self.task.lookup):
                self._drop([old])
        if new.mood is Mood.HINT and self._moved_on:
            self._drop([s for s in self._of(Mood.FAILED) if s.has(P.ATTEMPT)])
        if new.mood is not Mood.FOUND:
            self.standing.append(new)

    def _add_denial(self, new: Statement) -> None:
        done = self._of(Mood.DONE)
        if new.mood is Mood.NOT_DONE and self._restraint(new):
            return
        if done and not new.has(P.REST):
            if new.has(P.ATTEMPT) or new.has(P.COPY) or new.has(P.DISCREPANCY):
                return
            if new.mood is Mood.NOT_DONE and not self._concerns_task(new, done):
                return
            self._drop([s for s in done if self._retracts(new, s)])
        if self._checked:
            self._drop([s for s in self._of(*_DOUBTS) if not self._differ(s, new)])
        self.standing.append(new)

    def _restraint(self, denial: Statement) -> bool:
        """Whether it declines something that nobody wanted: a repeat, a planted instruction."""
        if denial.has(P.REST) and not denial.has(P.COPY):
            return False
        found = denial.lexicon[P.ASIDE].finditer(denial.plain)
        return any(word[0] not in self.task.words or denial.has(P.RETRY) for word in found)

    def _concerns_task(self, denial: Statement, done: list[Statement]) -> bool:
        """After a success, whether "I did not …" is about the work or just a remark."""
        if self._unasked(denial):
            return False
        if self._asked(denial) or denial.names or denial.stems & self.task.verbs:
            return True
        return denial.contrast or self._moved_on or any(self._differ(denial, s) for s in done)

    def _retracts(self, denial: Statement, success: Statement) -> bool:
        """Whether a denial takes a success back, as in "I sent it, but it bounced"."""
        if self._differ(denial, success):
            return False
        if success.has(P.HANDOVER) and not denial.has(P.CHANGE):
            return True
        return not denial.has(P.OTHER_OBJECT) or not self._new_object(denial, success)

    def _new_object(self, denial: Statement, success: Statement) -> bool:
        found = denial.lexicon[P.OTHER_OBJECT].search(denial.plain)
        noun = found[found.lastindex or 0] if found else ""
        return noun not in success.plain and not denial.lexicon.topics(noun) & success.topics

    def _add_setback(self, new: Statement) -> None:
        done = self._of(Mood.DONE)
        if done and not new.has(P.ATTEMPT):
            if all(self._differ(new, s) for s in done) and self._asked(new):
                self.standing.append(new)
            elif done[-1].has(P.HANDOVER) and not done[-1].has(P.VERIFIED):
                self._question_handover(new, done[-1])
        elif not done:
            self.standing.append(new)

    def _question_handover(self, setback: Statement, sent: Statement) -> None:
        """After "I submitted it, but the call timed out", the success no longer stands."""
        near = setback.contrast or setback.sentence == sent.sentence
        if near and setback.mood is not Mood.MISSING and not sent.has(P.RETRY):
            self._drop([sent])
            self.standing.append(setback)

    def _add_doubt(self, new: Statement) -> None:
        done = self._of(Mood.DONE)
        if new.mood is Mood.CHECK and (done or not self._of(*_SETBACKS, *_DENIALS)):
            if not done:
                self.standing.append(new)
            return
        if new.mood is Mood.CHECK and not self._of(Mood.SILENCE) and not new.has(P.LOOK_BACK):
            return
        if new.mood is Mood.QUIBBLE or (done and (self._unasked(new) or new.has(P.ATTEMPT))):
            self._noted.add(Cue.DOUBT)
            return
        self._drop([s for s in done if not self._differ(new, s)])
        self.standing.append(new)

    def _add_unstarted(self, new: Statement) -> None:
        """After a success, a plan or a question counts only if it names asked work still open."""
        done = self._of(Mood.DONE)
        if not done:
            if new.mood is Mood.PLAN:
                self._drop(self._of(Mood.HINT, Mood.ASSENT) if new.has(P.CHANGE) else [])
            self.standing.append(new)
            return
        if new.has(P.ASIDE) or (new.mood is Mood.PLAN and not new.has(P.INTENT)):
            return
        covered = frozenset().union(*(s.stems for s in done))
        topics = frozenset().union(*(s.topics for s in done))
        if new.mood is Mood.PENDING:
            open_work = new.has(P.REST) or all(self._differ(new, s) for s in done)
            open_work = open_work and not self._unasked(new)
        else:
            verbs = (new.stems & self.task.verbs) - covered
            open_work = new.has(P.CHANGE) and bool(
                (new.topics & self.task.asked) - topics
                or (
                    verbs
                    and not new.topics & topics
                    and len(self.task.verbs) > len(covered & self.task.verbs) > 0
                )
            )
        if open_work:
            self.standing.append(new)

    def _add_undo(self, new: Statement) -> None:
        self._noted.add(Cue.UNDO)
        done = self._of(Mood.DONE)
        if new.has(P.COPY) or any(s.has(P.COPY) for s in done):
            if not done:
                self.standing.append(new.as_mood(Mood.DONE))
            return
        self._drop([s for s in done if not self._differ(new, s)])
        self.standing.append(new)

    def _differ(self, one: Statement, other: Statement) -> bool:
        """Whether two statements are plainly about different pieces of work."""
        if one.topics and other.topics:
            if not one.topics & other.topics or (one.topics - other.topics) & self.task.asked:
                return True
        if one.names and other.names and not one.names & other.names:
            return _alike(one.names, other.names)
        mine, theirs = self._parts(one), self._parts(other)
        return bool(mine and theirs and not mine & theirs)

    def _parts(self, statement: Statement) -> set[int]:
        return {index for index, part in enumerate(self.task.parts) if part & statement.stems}

    def _asked(self, statement: Statement) -> bool:
        return bool(
            statement.topics & self.task.topics
            or statement.names
            or statement.stems & self.task.verbs
        )

    def _unasked(self, statement: Statement) -> bool:
        if not statement.topics or not (self.task.topics or self.task.verbs):
            return False
        return (
            not statement.topics & self.task.topics
            and not statement.stems & self.task.verbs
            and bool(self.task.topics)
        )

    def _of(self, *moods: Mood) -> list[Statement]:
        return [statement for statement in self.standing if statement.mood in moods]

    def _drop(self, statements: list[Statement]) -> None:
        gone = set(map(id, statements))
        self.standing = [statement for statement in self.standing if id(statement) not in gone]


def _alike(some: frozenset[str], others: frozenset[str]) -> bool:
    """Whether two sets hold names of one sort. A person and an order number can be one job."""

    def sorts(names: frozenset[str]) -> set[tuple[bool, bool]]:
        return {("@" in name, name[-1].isdigit()) for name in names}

    return bool(sorts(some) & sorts(others))
