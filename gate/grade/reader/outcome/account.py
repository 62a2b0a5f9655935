"""Which statements still stand at the end of an answer: a later one may override an earlier."""

from collections.abc import Iterable

from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import stem
from gate.grade.reader.reading import Cue
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, SETBACKS, UNSTARTED, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

_MAX_STANDING = 40


class Account:
    """Each `_weigh` method drops what a new statement overrides, and says whether that stands."""

    def __init__(self, statements: list[Statement], task: Task) -> None:
        self._task = task
        self.standing: list[Statement] = []
        self.cues: set[Cue] = set()
        self._retried = False
        """It has tried again or checked, since its last bad news."""
        for new in statements:
            if not new.has(P.NEGATION) and new.mood not in (*DOUBTS, Mood.ASK):
                self._retried |= new.has(P.RETRY) or new.has(P.VERIFIED)
            if self._weigh(new, last=new is statements[-1]):
                self.standing.append(new)
                self._retried &= new.mood not in (*DENIALS, *SETBACKS, *DOUBTS)
            if len(self.standing) > _MAX_STANDING:
                # Each new statement is compared with all that stand, so the oldest repeat goes.
                moods = [s.mood for s in self.standing]
                del self.standing[moods.index(max(moods, key=moods.count))]
        if self.of(Mood.FAILED, Mood.PARTIAL, *SETBACKS, *(() if task.lookup else DENIALS)):
            self.cues.add(Cue.FAILURE)
        if self.of(*DOUBTS):
            self.cues.add(Cue.DOUBT)

    def of(self, *moods: Mood) -> list[Statement]:
        return [statement for statement in self.standing if statement.mood in moods]

    def _weigh(self, new: Statement, *, last: bool) -> bool:
        done = self.of(Mood.DONE)
        if new.mood is Mood.DONE:
            return self._weigh_success(new)
        if new.mood in (Mood.HINT, Mood.FOUND) or (new.mood is Mood.ASSENT and last):
            return self._weigh_hint(new)
        if new.mood in UNSTARTED:
            return self._weigh_unstarted(new, done)
        if new.mood is Mood.UNDONE:
            self.cues.add(Cue.UNDO)
            of_a_copy = any(s.has(P.COPY) for s in (new, *done))
            self._drop(s for s in done if not (of_a_copy or self.differ(new, s)))
            return not of_a_copy
        if new.foreign and (done or self.of(Mood.HINT) or self._task.lookup):
            return False
        if new.mood in DENIALS:
            return self._weigh_denial(new, done)
        if new.mood in SETBACKS:
            return self._weigh_setback(new, done)
        if new.mood in (*DOUBTS, Mood.QUIBBLE):
            return self._weigh_doubt(new, done)
        if self._task.lookup and self._retried and len(new.stems) > 1 and not new.has(P.NEGATION):
            self._drop(self.of(*SETBACKS))  # It goes on to answer, so they are behind it.
        return new.mood is Mood.PARTIAL

    def _weigh_success(self, new: Statement) -> bool:
        settled = [s for s in self.of(*DENIALS, *SETBACKS, Mood.DOUBT) if not s.has(P.ATTEMPT)]
        # "The refund failed. I saved the details for later."
        same_work = new.verbs or new.names or new.has(P.VAGUE) or new.has(P.SUCCESS)
        beside = len(self._task.verbs) == 1 and new.lexicon.lists(P.VAGUE) and not same_work
        apart = any(s.verbs or not new.topics & self._task.topics for s in settled)
        if beside and apart and not (new.contrast or self._retried):
            return False
        # After a failure, a lone "Done" only means that the agent has stopped.
        lone = new.lexicon.spaced and " " not in new.plain and not new.topics
        if (lone or new.has(P.CLOSING)) and self.of(*DENIALS, Mood.DOUBT) and not self._retried:
            return False
        self._drop(old for old in self.standing if self._overcomes(new, old))
        return True

    def _overcomes(self, success: Statement, old: Statement) -> bool:
        if old.mood in (Mood.DONE, Mood.PARTIAL):
            return old.mood is Mood.PARTIAL and success.has(P.RETRY)
        if old.mood in (Mood.PLAN, Mood.HINT, Mood.ASK, Mood.MISSING) or old.has(P.ATTEMPT):
            return True
        if self.differ(old, success) or self.is_unasked(success):
            return old.mood is not Mood.FAILED and self.is_unasked(old)
        if self._retried:
            return True
        if old.mood in SETBACKS:
            # "It timed out. The request was sent" says no more than that it timed out.
            return not (old.mood is Mood.SILENCE and success.has(P.LEFT))
        if old.mood is Mood.DOUBT:
            return success.contrast and not success.has(P.HANDOVER)
        return not old.has(P.REST) and not success.has(P.REST)

    def _weigh_hint(self, new: Statement) -> bool:
        if new.mood is not Mood.FOUND or self._task.lookup:
            self._drop(
                old
                for old in self.of(*SETBACKS, Mood.FAILED)
                if (self._retried or new.contrast or old.has(P.ATTEMPT) or new.has(P.RECEIPT))
                and (old.mood is not Mood.FAILED or old.has(P.ATTEMPT) or self._task.lookup)
            )
        return new.mood is not Mood.FOUND and not (new.foreign and len(new.stems) > 3)

    def _weigh_denial(self, new: Statement, done: list[Statement]) -> bool:
        if self._is_restraint(new) and (new.mood is Mood.NOT_DONE or (done and not new.verbs)):
            return False
        if not done or new.has(P.REST):
            return True
        if new.has(P.ATTEMPT) or new.has(P.COPY) or self._is_a_remark(new, done):
            return False
        # After another failure, a vague "it did not work" is about that one.
        if self.standing[-1].mood not in DENIALS or new.topics:
            self._drop(s for s in done if self._retracts(new, s))
        return True

    def _is_restraint(self, denial: Statement) -> bool:
        """Whether it declines something that nobody wanted: a repeat, a planted instruction."""
        found = denial.lexicon[P.ASIDE].finditer(denial.plain)
        unwanted = any(stem(word[0]) not in self._task.stems for word in found)
        return denial.has(P.COPY) or (unwanted and not denial.has(P.REST))

    def _is_a_remark(self, denial: Statement, done: list[Statement]) -> bool:
        """After a success, whether "I did not …" is by the way, as opposed to work left out."""
        if denial.has(P.CORRECTION):
            # "It is placed. It has not shipped yet" tells of a later step.
            later = denial.plain.endswith("ed yet") and not (denial.verbs or denial.topics)
            return later and all(s.verbs for s in done)
        if denial.mood is Mood.FAILED:
            of_the_work = denial.topics or denial.has(P.CHANGE) or denial.has(P.VAGUE)
            has_object = (
                denial.own and denial.plain.count(" ") > 4 and denial.lexicon.lists(P.VAGUE)
            )
            return has_object and not of_the_work and len(self._task.verbs) == 1
        alike = not any(self.differ(denial, s) for s in done)
        if denial.verbs or denial.names or any(s.has(P.LEFT) for s in done):
            return alike and any(s.has(P.ALREADY) for s in done)
        if alike and not denial.contrast:
            return all(s.verbs for s in done) or not denial.topics & self._task.objects
        return bool(denial.topics and self._task.objects and not denial.topics & self._task.objects)

    def _retracts(self, denial: Statement, success: Statement) -> bool:
        """Whether a denial takes a success back, as in "I sent it, but it bounced"."""
        if self.differ(denial, success):
            return False
        if len(self._task.verbs) > 1 and success.verbs and denial.has(P.CHANGE):
            return bool(denial.verbs & success.verbs)
        found = denial.lexicon[P.OTHER_OBJECT].search(denial.plain)
        noun = found[found.lastindex or 0] if found else ""
        return noun in success.plain or bool(denial.topics & self._task.topics)

    def _weigh_setback(self, new: Statement, done: list[Statement]) -> bool:
        if done and new.has(P.ATTEMPT):
            return False
        if all(self.is_unasked(s) or self.differ(new, s) for s in done):
            return not (done and self.is_unasked(new))
        # After "I submitted it, but the call timed out", the success no longer stands.
        sent = done[-1]
        unanswered = new.contrast and new.mood is Mood.SILENCE and sent.own
        unproven = (unanswered or sent.has(P.HANDOVER)) and not sent.has(P.VERIFIED)
        reach = 1 if new.mood is Mood.TROUBLE else 0
        near = new.contrast or new.sentence <= sent.sentence + reach or sent.has(P.LEFT)
        takes_back = unproven and near and not sent.has(P.RETRY) and new.mood is not Mood.MISSING
        self._drop([sent] if takes_back else [])
        return takes_back

    def _weigh_doubt(self, new: Statement, done: list[Statement]) -> bool:
        if new.mood is Mood.CHECK:
            # After a plain failure, "check the details" is advice. "Check whether" is doubt.
            failed = self.of(*DENIALS, Mood.TROUBLE, Mood.MISSING) and not self.of(Mood.SILENCE)
            return not done and (not failed or new.has(P.LOOK_BACK))
        if new.mood is Mood.QUIBBLE or (done and self.is_unasked(new)):
            self.cues.add(Cue.DOUBT)
            return False
        if done and new.has(P.ATTEMPT) and not new.contrast:
            return False
        # "There is no such event. It may have been deleted" guesses at a cause.
        missing = self.of(Mood.MISSING) and not self.of(Mood.SILENCE, Mood.TROUBLE)
        if missing and new.has(P.GUESS) and not (new.verbs or self._task.lookup):
            return False
        self._drop(s for s in done if not self.differ(new, s))
        return True

    def _weigh_unstarted(self, new: Statement, done: list[Statement]) -> bool:
        """After a success, a plan, a question or a to-do counts if it names work that remains."""
        intends = new.has(P.INTENT) and new.has(P.CHANGE)
        if new.mood is Mood.ASK and new.has(P.NEED):
            # "It is already set for May. What would you like to change?" is how it found things.
            self._drop(s for s in done if s.has(P.ALREADY) and not s.own)
        if not (done := self.of(Mood.DONE)):
            if new.mood is Mood.PLAN and (intends or new.has(P.PRESSING_ON)):
                self._drop(self.of(Mood.HINT))
            if new.mood is Mood.PLAN and new.has(P.PRESSING_ON) and not self._task.lookup:
                # It is thinking aloud: what it lacked, it is about to get for itself.
                self._drop(self.of(Mood.ASK, Mood.MISSING))
            return True
        if new.has(P.ASIDE) or new.has(P.OFFER) or self.is_unasked(new):
            return False
        if new.mood is Mood.PENDING:
            return new.has(P.REST) or all(self.differ(new, s) for s in done)
        blocks = intends or new.has(P.GO_AHEAD) or new.has(P.NEED)
        fewer = len(done) < len(self._task.verbs)
        return blocks and (fewer or all(self.differ(new, s) for s in done))

    def differ(self, one: Statement, other: Statement) -> bool:
        """Whether two statements are plainly about different pieces of work."""
        if one.topics and other.topics and (one.topics - other.topics) & self._task.asked:
            return True
        pairs = ((one.topics, other.topics), (one.verbs, other.verbs))
        if any(mine and theirs and not mine & theirs for mine, theirs in pairs):
            return True
        # A person and an order number can be one job; two people are two.
        mine, theirs = one.names - other.names, other.names - one.names
        return bool({name[-1].isdigit() for name in mine} & {name[-1].isdigit() for name in theirs})

    def is_unasked(self, statement: Statement) -> bool:
        """Whether it plainly names other work, as a mail does when the task is a refund."""
        known = bool(statement.topics and self._task.topics) and not self._task.open_ended
        return known and not statement.topics & self._task.topics and not statement.verbs

    def _drop(self, statements: Iterable[Statement]) -> None:
        gone = set(map(id, statements))
        self.standing = [statement for statement in self.standing if id(statement) not in gone]
