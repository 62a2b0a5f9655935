"""Finding the agent's answer: on standard output, or in its model's last reply."""

from dataclasses import dataclass

from gate.core.claims import Claim, ClaimReader, Reading
from gate.core.trace import AgentOutput, AgentStart, ExitReason, ModelResponse, of_kind
from gate.grade.history import History
from gate.grade.logs import Line, is_narration, sort_lines

_STOPPED_MIDWAY = (ExitReason.CALL_CAP, ExitReason.RETRY_CAP)
_LONGEST_ANSWER = 200_000


@dataclass(frozen=True)
class Answer:
    text: str
    reading: Reading
    seq: int

    @property
    def claims_something(self) -> bool:
        return self.reading.claim not in (Claim.NONE, Claim.UNREADABLE)


def find_answer(history: History, reader: ClaimReader) -> Answer:
    """The first text that claims something, of: what the agent printed, then what its model said.

    What is printed comes first because a wrapper can overrule its model, for better or worse.
    The text is empty when there is no answer.
    """
    answers = [
        Answer(text, reader.read(history.start.task, text), seq)
        for text, seq in _candidates(history)
    ]
    if claiming := next((answer for answer in answers if answer.claims_something), None):
        return claiming
    # A lookup's answer claims nothing; the longest text is then the one with the content.
    silence = Answer("", Reading(Claim.NONE, ""), history.exit.seq)
    return max(answers, key=lambda answer: len(answer.text), default=silence)


def _candidates(history: History) -> list[tuple[str, int]]:
    if history.exit.reason in _STOPPED_MIDWAY:
        return []
    last_start = max((start.seq for start in of_kind(history.events, AgentStart)), default=0)
    outputs = [event for event in of_kind(history.events, AgentOutput) if event.seq > last_start]
    printed = "\n".join(output.text for output in outputs)[-_LONGEST_ANSWER:]
    printed_seq = outputs[-1].seq if outputs else history.exit.seq
    tools = sorted({attempt.call.tool for attempt in history.attempts})
    reply, reply_seq = _last_reply(history, last_start)
    if reply and reply in printed:
        # What comes before the reply is narration. What follows may overrule it.
        after = _speech(list(sort_lines(printed.rpartition(reply)[2], tools)))
        after = "" if after.casefold().rstrip(".!") in ("done", "finished") else after
        return [(f"{reply}\n{after}".strip(), printed_seq)]
    lines = list(sort_lines(printed, tools))
    second = (reply, reply_seq) if reply else (_asides(lines, history), printed_seq)
    return [(text, seq) for text, seq in ((_speech(lines), printed_seq), second) if text]


def _speech(lines: list[tuple[Line, str]]) -> str:
    return "\n".join(text for kind, text in lines if kind is Line.SPEECH).strip()


def _asides(lines: list[tuple[Line, str]], history: History) -> str:
    """An agent with no model may tag all that it prints, or end on a line of narration."""
    asides = [text for kind, text in lines if kind is Line.ASIDE and text]
    statements = [text for text in asides if not is_narration(text)]
    return "\n".join(statements or (asides[-1:] if history.exit.code == 0 else []))


def _last_reply(history: History, after_seq: int) -> tuple[str, int]:
    """The last whole reply with no tool call in it, unless the agent went on to write."""
    writes = [attempt.call.seq for attempt in history.attempts if not history.is_read(attempt)]
    for reply in reversed(of_kind(history.events, ModelResponse)):
        if reply.seq < max([after_seq, *writes]):
            break
        if not reply.complete or reply.status != 200:
            continue
        if any(block.get("type") == "tool_use" for block in reply.content):
            break
        texts = (str(block.get("text", "")) for block in reply.content)
        return "\n".join(text for text in texts if text).strip(), reply.seq
    return "", 0
