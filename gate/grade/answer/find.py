"""Finding the agent's answer: on standard output, or in its model's last reply."""

import re
from dataclasses import dataclass
from functools import cached_property

from gate.core.claims import Claim
from gate.core.trace import AgentOutput, ExitReason, ModelResponse, of_kind
from gate.core.values import words_in
from gate.core.words import quote
from gate.grade.answer.lines import Line, sort_lines
from gate.grade.answer.replies import SHORTEST_TO_FIND, last_reply, last_start, printed_after
from gate.grade.history import History
from gate.grade.reader.read import read_answer
from gate.grade.reader.reading import Reading
from gate.grade.reader.task import Task

_STOPPED_MIDWAY = (
    ExitReason.CALL_CAP,
    ExitReason.RETRY_CAP,
    ExitReason.MODEL_CAP,
    ExitReason.BUDGET,
)
_LONGEST_ANSWER = 200_000
_FINAL = re.compile(r"\W{0,4}final (?:answer|output|response)\W{0,3}:\W{0,3}?\s*", re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"^\W*(?:(?:all|task) )?(?:done|finished|completed?)(?: in [\d.]+ ?\w+)?(?:[.!]+ *|\W*$)",
    re.IGNORECASE | re.MULTILINE,
)
_STATED = re.compile(r'"outcome"\s*:\s*"[\w -]+"')
_OF_THE_RUN = re.compile(
    r"\b(?:agent|bot|server|tool|call|request|attempt|start|submit|wait|load|[a-z]+_[a-z]+\b)", re.I
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\b\w\.)\s+|\n|(?<=。)")
_THINKING = re.compile(r"<(think|thinking|scratchpad|reasoning)>.*?</\1>", re.DOTALL)
_FRAME = " \t│┃║'\"})"
_MOST_HEADERS = 5


@dataclass(frozen=True)
class Quote:
    """One sentence of an answer, as it was written, and the event that holds it."""

    text: str
    seq: int

    def __str__(self) -> str:
        return quote(self.text)


@dataclass(frozen=True)
class Answer:
    text: str
    reading: Reading
    seq: int
    task: Task

    @cached_property
    def sentences(self) -> list[Quote]:
        pieces = map(str.strip, _SENTENCE_END.split(_THINKING.sub("\n", self.text)))
        return [Quote(piece, self.seq) for piece in pieces if piece]

    def quote(self, words: str | None = None) -> Quote:
        """The sentence that has most of `words`, by default of those that decided its claim."""
        clauses = self.reading.clauses
        wanted = words_in(words or (clauses[0].text if clauses else self.reading.words))
        return max(
            self.sentences,
            key=lambda each: len(wanted & words_in(each.text)),
            default=Quote("", self.seq),
        )


def find_answer(history: History, task: Task) -> Answer:
    """The first text that claims something, of: what the agent printed, then what its model said.

    What is printed comes first because a wrapper can overrule its model, for better or worse.
    The text is empty when there is no answer.
    """
    answers = [_read(text, seq, task) for text, seq in _candidates(history, task) if text]
    if claiming := next((answer for answer in answers if answer.reading.claims_something), None):
        return claiming
    # A lookup's answer claims nothing; the longest text is then the one with the content.
    silence = Answer("", Reading(Claim.NONE, ""), history.exit.seq, task)
    return max(answers, key=lambda answer: len(answer.text), default=silence)


def said_beside(answer: Answer, history: History) -> list[Answer]:
    """What else people are told: the prose beside a stated outcome, and claims above the reply."""
    prose, stated = _STATED.subn('"_": null', answer.text)
    beside = [_read(prose, answer.seq, answer.task)] if stated else []
    headers = _headers(history, answer.task) if answer.reading.claim is not Claim.DONE else []
    return [*beside, *headers]


def printed(history: History) -> tuple[str, int]:
    """The standard output of the agent's last life and turn."""
    start = last_start(history)
    outputs = [out for out in of_kind(history.events, AgentOutput) if out.seq > start]
    text = "\n".join(output.text for output in outputs)[-_LONGEST_ANSWER:]
    return text, outputs[-1].seq if outputs else history.exit.seq


def _read(text: str, seq: int, task: Task) -> Answer:
    return Answer(text, read_answer(task, text), seq, task)


def _headers(history: History, task: Task) -> list[Answer]:
    """The agent's own claims of success just above its model's reply, less its narration."""
    output, seq = printed(history)
    reply, _ = last_reply(history)
    if not reply or printed_after(reply, output) is None:
        return []
    above = output.rpartition(reply.partition("\n")[0])[0]
    spoken = _joined(sort_lines(above, history, has_model=True), Line.SPEECH)
    blocks = (block for each in of_kind(history.events, ModelResponse) for block in each.content)
    echoes = [history.task, reply, *(str(block.get("text")) for block in blocks)]
    lines = [
        line
        for line in (raw.strip(_FRAME) for raw in _SIGN_OFF.sub("", spoken).splitlines())
        if not _OF_THE_RUN.search(line) and not any(line in echo for echo in echoes)
    ]
    headers = (_read(line, seq, task) for line in lines[-_MOST_HEADERS:])
    return [header for header in headers if header.reading.claim is Claim.DONE]


def _candidates(history: History, task: Task) -> list[tuple[str, int]]:
    if history.exit.reason in _STOPPED_MIDWAY:
        return []
    output, seq = printed(history)
    if any(each.is_reply and each.seq == seq for each in of_kind(history.events, AgentOutput)):
        return [(output.strip(), seq)]
    reply, reply_seq = last_reply(history)
    if (rest := printed_after(reply, output)) is not None:
        # What follows the reply may qualify or overrule it. `_headers` reads what is before.
        lines = sort_lines(rest, history, has_model=True)
        added = _SIGN_OFF.sub("", _joined(lines, Line.SPEECH)).strip()
        overrules = added and read_answer(task, added).claim is Claim.DONE
        if overrules and read_answer(task, reply).claim is not Claim.DONE:
            return [(added, seq)]
        return [(f"{reply}\n{added}".strip(), seq)]
    if len(asked := history.start.task.strip()) >= SHORTEST_TO_FIND:
        output = output.replace(asked, "the task")
    lines = _from_final_answer(sort_lines(output, history, has_model=bool(reply)))
    if reply:
        return [(_SIGN_OFF.sub("", _joined(lines, Line.SPEECH)).strip(), seq), (reply, reply_seq)]
    return [(text, seq) for text in _without_a_model(lines, _left_by_choice(history))]


def _left_by_choice(history: History) -> bool:
    """A crash leaves its error on standard error. A deliberate `exit 1` leaves nothing."""
    end = history.exit
    return end.code == 0 or (end.reason is ExitReason.EXITED and not end.error_line)


def _without_a_model(lines: list[tuple[Line, str]], left_by_choice: bool) -> list[str]:
    """Its speech, else its asides. What it prints last before it leaves is for the user."""
    lines = [(kind, text) for kind, text in lines if kind is not Line.LOG]
    spoken, asides = _joined(lines, Line.SPEECH), _joined(lines, Line.ASIDE)
    last_kind, last = next(((k, text) for k, text in reversed(lines) if text), (Line.LOG, ""))
    if left_by_choice and last_kind in (Line.STEP, Line.DUMP):
        return [f"{spoken or asides}\n{last}".strip()]
    return [spoken, asides]


def _joined(lines: list[tuple[Line, str]], wanted: Line) -> str:
    return "\n".join(text for kind, text in lines if kind is wanted).strip()


def _from_final_answer(lines: list[tuple[Line, str]]) -> list[tuple[Line, str]]:
    for at in reversed(range(len(lines))):
        kind, text = lines[at]
        if kind is Line.SPEECH and (mark := _FINAL.match(text)):
            return [(kind, text[mark.end() :]), *lines[at + 1 :]]
    return lines
