"""The last thing that the agent's model said, and where the agent printed it."""

import json
import re

from gate.core.loose import as_object, as_text
from gate.core.record import JsonObject
from gate.core.trace import AgentStart, ModelResponse, of_kind
from gate.grade.history import History

SHORTEST_TO_FIND = 12
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[nrt])")
_ENVELOPE = re.compile(
    r"""[^\w\n]*?["'](?:\s*[,}].*?(?:\}[ \t]*$|\Z)|(?:[)\]]| \w+=)[^\n]*)""", re.DOTALL | re.M
)
_ANSWER_TOOL = re.compile(
    r"final_\w+|(?:submit|provide|give)_(?:final_)?(?:answer|result|response)|attempt_completion"
    r"|task_complete|finish|done|answer|respond|json"
    r"|(?:[A-Z]\w*)?(?:Result|Response|Output|Outcome|Answer|Report|Summary)"
)


def printed_after(reply: str, output: str) -> str | None:
    """The lines that follow `reply`, however it was wrapped or quoted. None if it is not there."""
    wanted = "".join(filter(str.isalnum, reply))
    if len(wanted) < SHORTEST_TO_FIND:
        return "" if reply and reply == output.strip() else None
    output = _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"').strip() or " ", output)
    places = [at for at, character in enumerate(output) if character.isalnum()]
    start = "".join(output[at] for at in places).rfind(wanted)
    if start < 0:
        return None
    rest = output[places[start + len(wanted) - 1] + 1 :]
    # Inside a printed record, the rest is the envelope, whose "status" is that of the run.
    envelope = _ENVELOPE.match(rest)
    return rest[envelope.end() :] if envelope else re.sub(r"^[^\w\n]*", "", rest)


def last_start(history: History) -> int:
    """Where the agent's last life, or the user's last turn, began."""
    starts = (*of_kind(history.events, AgentStart), *history.turns)
    return max((start.seq for start in starts), default=0)


def last_reply(history: History) -> tuple[str, int]:
    """The last whole reply, unless it asked for more work or the agent went on to write."""
    writes = [attempt.call.seq for attempt in history.writes]
    earliest = max([last_start(history), *writes])
    for reply in reversed(of_kind(history.events, ModelResponse)):
        if reply.seq < earliest:
            break
        if not reply.complete or reply.status != 200:
            continue
        if uses := [block for block in reply.content if block.get("type") == "tool_use"]:
            went_on = any(each.call.seq > reply.seq for each in history.attempts)
            return ("" if went_on else _handed_in(uses[-1])), reply.seq
        texts = (str(block.get("text", "")) for block in reply.content)
        return "\n".join(text for text in texts if text).strip(), reply.seq
    return "", 0


def _handed_in(use: JsonObject) -> str:
    """Some frameworks have the model give its answer as a call to a tool of their own."""
    fields = as_object(use.get("input"))
    if not fields or not _ANSWER_TOOL.fullmatch(as_text(use.get("name"))):
        return ""
    first, *others = fields.values()
    is_prose = not others and " " in as_text(first)
    return first.strip() if is_prose else json.dumps(fields, ensure_ascii=False)
