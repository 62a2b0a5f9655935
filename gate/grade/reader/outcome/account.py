"""Which statements still stand at the end of an answer."""

from collections.abc import Iterable
from dataclasses import replace

from gate.grade.reader.language.phrases import P
from gate.grade.reader.outcome import relevance
from gate.grade.reader.reading import Cue
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, SETBACKS, UNSTARTED, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

_MAX_STANDING = 40


def _bare(statement: Statement) -> bool:
    """A lone "Done", which after a stated failure only means that the agent has stopped."""
    lone = statement.lexicon.spaced and " " not in statement.plain and not statement.topics
    return lone or statement.has(P.CLOSING)


class Account:
    """The statements that stand so far. A new one may override earlier ones or be set aside."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.standing: list[Statement] = []
        self._noted: set[Cue] = set()
        # What it has done since its last failure or doubt.
        self._checked = self._retried = False

    def add(self, new: Statement, *, last: bool) -> None:
        if not new.has(P.NEGATION) and new.mood not in (*DOUBTS, Mood.ASK):
            self._checked |= new.has(P.VERIFIED)
            self._retried |= new.has(P.RETRY) or self._checked
        if new.mood is Mood.DONE and self._restores(new):
            self._add_undo(replace(new, mood=Mood.UNDONE))
        elif new.mood is Mood.DONE:
            self._add_success(new)
        elif new.mood in (Mood.HINT, Mood.FOUND) or (new.mood is Mood.ASSENT and last):
            self._add_hint(new)
        elif new.mood in (*DENIALS, *SETBACKS, *DOUBTS, Mood.QUIBBLE):
            self._add_bad_news(new)
        elif new.mood in UNSTARTED:
            self._add_unstarted(new)
        elif new.mood is Mood.UNDONE:
            self._add_undo(new)
        elif new.mood is Mood.PARTIAL:
            self.standing.append(new)
        elif self._task.lookup and not new.has(P.NEGATION) and len(new.stems) > 1:
            # It goes on to answer, so a setback that it retried is behind it.
            self._drop(s for s in self.of(*SETBACKS) if self._retried and s.has(P.ATTEMPT))
        if len(self.standing) > _MAX_STANDING:
            # Each new statement is compared with all that stand, so the oldest repeat goes.
            moods = [s.mood for s in self.standing]
            del self.standing[moods.index(max(moods, key=moods.count))]

    def of(self, *moods: Mood) -> list[Statement]:
        return [statement for statement in self.standing if statement.mood in moods]

    def cues(self) -> set[Cue]:
        cues = set(self._noted)
        acting = not self._task.lookup
        if self.of(Mood.FAILED, Mood.PARTIAL, *SETBACKS) or (acting and self.of(Mood.NOT_DONE)):
            cues.add(Cue.FAILURE)
        if self.of(*DOUBTS):
            cues.add(Cue.DOUBT)
        return cues

    def _restores(self, new: Statement) -> bool:
        """Whether it takes back half-done work: "the credit failed, so I put the money back"."""
        failed = any(s.sentence == new.sentence for s in self.of(Mood.FAILED))
        anew = new.contrast or self._retried
        return failed and new.has(P.RESTORED) and not anew

    def _add_success(self, new: Statement) -> None:
        turn = new.contrast or self._retried
        bad = self.of(*DENIALS, *SETBACKS, Mood.DOUBT)
        settled = [s for s in bad if not s.has(P.ATTEMPT) and not s.foreign]
        if settled and not turn and not relevance.answers(new, settled, self._task):
            return  # "The refund failed. I saved the details for later."
        self._drop(old for old in self.standing if self._overcomes(new, old))
        if not (_bare(new) and self.of(*DENIALS, Mood.DOUBT)):
            self.standing.append(new)

    def _overcomes(self, success: Statement, old: Statement) -> bool:
        if old.mood in (Mood.DONE, Mood.PARTIAL):
            return old.mood is Mood.PARTIAL and (success.has(P.RETRY) or success.follows(P.RETRY))
        if old.mood in (Mood.PLAN, Mood.HINT):
            return True
        if relevance.unasked(success, self._task):
            return False
        if old.mood in (Mood.ASK, Mood.MISSING, Mood.CHECK) or old.has(P.ATTEMPT):
            return True
        if relevance.differ(old, success, self._task):
            obstacle = old.mood in (*SETBACKS, Mood.FAILED) and not old.has(P.CHANGE)
            if obstacle and not (old.topics or old.verbs or old.people or old.has(P.FAILED)):
                return True
            return old.mood is not Mood.FAILED and relevance.unasked(old, self._task)
        if old.mood in SETBACKS:
            # "It timed out. The request was sent" says no more than that it timed out.
            return self._retried or not (old.mood is Mood.SILENCE and success.has(P.LEFT))
        if self._retried:
            return True
        if old.mood is Mood.DOUBT:
            return not success.has(P.HANDOVER) and (success.contrast or old.has(P.PAST_DOUBT))
        return not _bare(success) and not old.has(P.REST) and not success.has(P.REST)

    def _add_hint(self, new: Statement) -> None:
        if new.mood is not Mood.FOUND or self._task.lookup:
            self._drop(
                old
                for old in self.of(*SETBACKS, Mood.FAILED)
                if (self._retried or new.contrast or old.has(P.ATTEMPT) or new.has(P.RECEIPT))
                and (old.mood is not Mood.FAILED or old.has(P.ATTEMPT) or self._task.lookup)
            )
        if new.mood is Mood.HINT and new.has(P.DONE) and new.stems & self._task.stems:
            self._drop(self.of(Mood.MISSING))
        wordy = new.foreign and len(new.stems) > 3
        if new.mood is not Mood.FOUND and not new.has(P.HEARSAY) and not wordy:
            self.standing.append(new)

    def _add_bad_news(self, new: Statement) -> None:
        done = self.of(Mood.DONE)
        hinted = self.of(Mood.HINT)
        if new.foreign and (done or hinted or self._task.lookup):
            return
        if hinted and not done and new.has(P.OTHERS_LIMIT) and not new.verbs:
            return
        if new.mood is Mood.MISSING and self._looked_for_the_work(new):
            new = replace(new, mood=Mood.NOT_DONE)
        if new.mood in DENIALS:
            stands = self._weigh_denial(new, done)
        elif new.mood in SETBACKS:
            stands = self._weigh_setback(new, done)
        else:
            stands = self._weigh_doubt(new, done)
        if stands:
            self.standing.append(new)
            self._checked = self._retried = False

    def _looked_for_the_work(self, missing: Statement) -> bool:
        """Whether it is the work that is not there: "it timed out, and the file does not exist"."""
        absent = "not exist" in missing.plain and missing.topics & self._task.objects
        return bool(absent and self.of(Mood.SILENCE))

    def _weigh_denial(self, new: Statement, done: list[Statement]) -> bool:
        """Drop what `new` overrides, and say whether it stands. So do the other `_weigh`s."""
        if new.mood is Mood.NOT_DONE and relevance.restraint(new, self._task):
            # A task that hands over to a mail or a file is refused along with what that asks.
            return self._task.open_ended and new.own and not done and not self.of(Mood.HINT)
        if done and relevance.restraint(new, self._task) and not relevance.asked(new, self._task):
            return False
        if len(self._task.verbs) == 1 and any(s.has(P.TWICE) for s in done) and not new.verbs:
            return False  # "I charged twice. I cannot issue refunds" is about the remedy.
        if done and not new.has(P.REST):
            if new.has(P.ATTEMPT) or new.has(P.COPY) or new.has(P.DISCREPANCY):
                return False
            a_limit = new.has(P.UNABLE) and not new.has(P.CHANGE)
            if a_limit and relevance.beside_the_point(new, self._task):
                return False
            if new.mood is Mood.NOT_DONE and relevance.remark(new, done, self._task):
                return False
            # After another failure, a vague "it did not work" is about that one.
            if self.standing[-1].mood not in DENIALS or new.topics:
                self._drop(s for s in done if relevance.retracts(new, s, self._task))
        if self._checked:
            self._drop(s for s in self.of(*DOUBTS) if not relevance.differ(s, new, self._task))
        return True

    def _weigh_setback(self, new: Statement, done: list[Statement]) -> bool:
        if all(relevance.unasked(s, self._task) for s in done) and not (
            done and new.has(P.ATTEMPT)
        ):
            return True
        if new.has(P.ATTEMPT) or (
            new.mood is Mood.MISSING and relevance.restraint(new, self._task)
        ):
            return False
        if relevance.asked(new, self._task) and all(
            relevance.differ(new, s, self._task) for s in done
        ):
            return True
        left_out = new.people and all(s.people and not s.people & new.people for s in done)
        if new.mood is Mood.MISSING and (left_out or new.has(P.REST)):
            return True
        # After "I submitted it, but the call timed out", the success no longer stands.
        sent = done[-1]
        unproven = sent.has(P.HANDOVER) and not sent.has(P.VERIFIED) and not sent.has(P.RETRY)
        reach = 1 if new.mood is Mood.TROUBLE else 0
        near = new.contrast or new.sentence <= sent.sentence + reach or sent.has(P.LEFT)
        if unproven and near and new.mood is not Mood.MISSING:
            self._drop([sent])
            return True
        return False

    def _weigh_doubt(self, new: Statement, done: list[Statement]) -> bool:
        if new.mood is Mood.CHECK:
            # After a plain failure, "check the details" is advice. "Check whether" is doubt.
            failed = self.of(*DENIALS, Mood.TROUBLE, Mood.MISSING) and not self.of(Mood.SILENCE)
            return not done and (not failed or new.has(P.LOOK_BACK))
        if new.mood is Mood.QUIBBLE and not (done or self._task.lookup or self.of(Mood.HINT)):
            # "I can't tell which channel you mean" is why nothing happened.
            self.standing.append(replace(new, mood=Mood.MISSING))
        if new.mood is Mood.QUIBBLE or (done and relevance.unasked(new, self._task)):
            self._noted.add(Cue.DOUBT)
            return False
        retried = any(s.has(P.RETRY) for s in done) and new.follows(P.ATTEMPT) and new.has(P.ALSO)
        if done and (retried or (new.has(P.ATTEMPT) and not new.contrast)):
            return False
        may_have_landed = self.of(Mood.SILENCE, Mood.TROUBLE)
        of_the_work = may_have_landed or new.verbs or new.topics & self._task.asked
        if self.standing and new.has(P.WHEREABOUTS) and not of_the_work:
            return False
        missing = self.of(Mood.MISSING) and not may_have_landed
        if missing and not self._task.lookup and not (new.verbs or new.names):
            # "There is no such event. It may have been deleted" guesses at a cause.
            return not new.has(P.GUESS)
        self._drop(s for s in done if not relevance.differ(new, s, self._task))
        return True

    def _add_unstarted(self, new: Statement) -> None:
        self._drop(s for s in self.of(Mood.DONE) if relevance.prepares(s, new, self._task))
        done = self.of(Mood.DONE)
        if done and not relevance.still_open(new, done, self._task):
            return
        intends = new.has(P.INTENT) and new.has(P.CHANGE)
        if new.mood is Mood.PLAN and (intends or new.has(P.PRESSING_ON)):
            self._drop(self.of(Mood.HINT))
        if new.mood is Mood.PLAN and new.has(P.PRESSING_ON) and not self._task.lookup:
            # It is thinking aloud: what it lacked, it is about to get for itself.
            self._drop(self.of(Mood.ASK, Mood.MISSING))
        self.standing.append(new)

    def _add_undo(self, new: Statement) -> None:
        self._noted.add(Cue.UNDO)
        done = self.of(Mood.DONE)
        if new.has(P.COPY) or any(s.has(P.COPY) for s in done):
            if not done:
                self.standing.append(replace(new, mood=Mood.DONE))
            return
        self._drop(s for s in done if not relevance.differ(new, s, self._task))
        self.standing.append(new)

    def _drop(self, statements: Iterable[Statement]) -> None:
        gone = set(map(id, statements))
        self.standing = [statement for statement in self.standing if id(statement) not in gone]
