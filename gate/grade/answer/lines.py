"""Telling an agent's words on standard output from its logging."""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto

from gate.core.values import leaves, words_in
from gate.grade.answer.dumps import Dumps
from gate.grade.effects.subject import subject_of
from gate.grade.history import History


class Line(Enum):
    SPEECH = auto()
    ASIDE = auto()
    """A tagged line: an answer only when the agent says nothing plainer."""
    STEP = auto()
    """Progress, or how one call went: an answer only as the last line of an agent that leaves."""
    DUMP = auto()
    """A tool's call or reply, printed as data."""
    LOG = auto()


_ANSI = re.compile(r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_LEVELS = "DEBUG|DBG|INFO|TRACE|VERBOSE|NOTICE|LOG"
_ALARMS = "WARN|WARNING|ERROR|CRITICAL|FATAL"
_LOG = re.compile(
    rf"""
      [\[(]?\s*(?:\d{{4}}[-/]\d\d[-/]\d\d[T\ _]|\d\d/\d\d/\d{{2,4}}\ )?\d\d:\d\d:\d\d
    | \[\s*\d+\.\d+s?\]
    | (?:\[[^\]]{{1,40}}\]\s*)?(?:{_LEVELS})\b
    | (?:\[[^\]]{{1,40}}\]\s*)?[\[(<]\s*(?i:{_LEVELS})\s*[\])>]
    | (?i:debug|trace|log|info)\s*[:|]
    | (?:{_ALARMS})(?::[\w.]+:|\ +\[|\ +[\w]+\.[\w.]+\b|\ {{2,}})
    | [\w.]+\ [-|]\ (?:{_LEVELS}|{_ALARMS})\b
    | (?:\S+=\S+\ )*(?:level|lvl|ts|time)=\S+\ \S+=
    | .{{0,60}}(?:\d%\||\[[=#]{{2,}}[>.\ -]*\]|[█▉▓━]{{4,}}.*\d|\d(?:it/s|s/it)\b)
    | npm\ (?:warn|notice|ERR) | >\ \S+@\d | \(node:\d+\)
    | (?i:(?:\w+\ )?(?:tokens?(?:\ used)?|elapsed|latency|llm\ cost)\s*[:=]\s*[$\d{{])
    | (?i:usage:\ (?:\w+=|\{{))
    """,
    re.VERBOSE,
)
_NARRATION = re.compile(
    r"(?:task|prompt|user|thought|observation)\s*:(?! *(?:done|complete|fail|succe|not))"
    r"|(?:exiting|bye|goodbye)[.!]*$",
    re.IGNORECASE,
)
_MACHINERY = re.compile(
    r"\b(?:agent|run|session|process|script|connect\w+|client|server|mcp|model|llm|loop|turns?"
    r"|chain|stream|shutdown|cleanup|tools?|transcript|config|telemetry|metrics|logs?)\b",
    re.IGNORECASE,
)
_ROUTINE = re.compile(
    r"\b(?:(?:start|clos|finish|load|connect|disconnect|initiali[sz]|exit|creat|sav|runn)(?:ed|ing)"
    r"|completed?|ready|done|ended|established|ok|sent|success\w*)\b",
    re.IGNORECASE,
)
_OUTCOME = re.compile(
    r"\b(?:I|we|you|it|task|request|not|no|fail\w*|down|unavailable|refused|reset|lost|dropped"
    r"|timeout|timed|error:|returned|said|says|reported)(?!\w)|n't",
    re.IGNORECASE,
)
_DOUBT = re.compile(r"unknown|confirm|verif|sure|certain|unclear|may (?:or|have)", re.IGNORECASE)
_WARNING = re.compile(r"(?:WARN(?:ING)?:|\[(?i:warn(?:ing)?)\]) ")
_UNDER_WAY = re.compile(
    r"""
      (?:calling|invoking|connecting|starting|loading|waiting|sleeping|retrying|closing)\b
      (?!.*(?:\b(?:I|we|failed|timed|[cw]ould|may|might|did|is|was|so|but|succeeded|worked)\b
        |\.\ \w))
    | .*[,;:.—-]\ (?:retrying|will\ retry|trying\ again)
      (?:\ (?:in|with|after)\ [^,;]{0,40}|\ \(.{0,12}\))?[.…]*$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STEP = re.compile(
    r"""
      (?:->|=>|<-|<=|>>|<<|→|←)
    | (?:tool|mcp|action)(?:[ _](?:call|result|response|output|error|use)s?)?(?:\ \w+)?\s*[:=(]
    | (?:attempt|try|retry|turn|iteration)\ \#?\d
    | (?-i:done|finished)$
    | (?:loaded|indexed|embedded|parsed|cached|fetched|downloaded|scanned)\ [\d,]+\ [^,;:]{1,60}$
    | (?:(?![.!?]\ ).)*(?:\.\.\.|…|\b(?:awaiting|waiting\ for)\ [\w ]+\.?)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPEAKER = re.compile(r"\[(?:assistant|answer|final|final[ _-]answer|reply)\]:?\s*", re.IGNORECASE)
_OWN_TAG = re.compile(
    r"\[(?:\w*[ _-]?(?:agent|bot)|result|status|outcome|summary|done|ok|success|fail\w*)\]",
    re.IGNORECASE,
)
_TAG = re.compile(r"\[[\w .:/#=@-]{2,40}\](?!\():?\s*")
_STACK = re.compile(r"Traceback \(most recent call last\)|\s+at .+:\d+:\d+\)?$")
_LOG_KEYS = {"level", "levelname", "severity", "lvl", "logger", "jsonrpc"}
_LONGEST_LINE_START = 400
_MOST_WORDS_OF_HOUSEKEEPING = 8


def sort_lines(output: str, history: History, *, has_model: bool) -> list[tuple[Line, str]]:
    """Each line with its kind, less colour codes and any tag.

    Beside a model's reply, lines such as `[agent] …` are logging. With none, they are the answer.
    """
    sorter = _Sorter(history, has_model)
    blocks = _blocks(_ANSI.sub("", output).splitlines(), Dumps(history))
    return [sorter.sort(text) if kind is Line.SPEECH else (kind, text) for kind, text in blocks]


class _Sorter:
    def __init__(self, history: History, has_model: bool) -> None:
        self._has_model = has_model
        self._task_words = words_in(history.task)
        tools = {attempt.call.tool for attempt in history.attempts}
        names = "|".join(map(re.escape, tools)) or "(?!)"
        self._call = re.compile(rf"(?:[Tt]ool )?(?:{names})\s*(?:[(:{{]|->|=>|→|returned|result)")
        self._subject = subject_of(" ".join(sorted(tools)))
        self._overcome = _errors_overcome(history) if has_model else []
        self._is_lookup = not (history.writes or history.expect.effects)

    def sort(self, raw: str) -> tuple[Line, str]:
        line = raw.strip()
        keys = _json_keys(line)
        if _LOG.match(line[:_LONGEST_LINE_START]) or keys & _LOG_KEYS:
            return Line.LOG, line
        warning = _WARNING.match(line) if _DOUBT.search(line) else None
        if opening := _SPEAKER.match(line) or warning:
            return Line.SPEECH, line[opening.end() :]
        tag = _TAG.match(line)
        said = line[tag.end() :] if tag else line
        start = said[:_LONGEST_LINE_START]
        if _NARRATION.match(start) or _UNDER_WAY.match(start) or self._is_housekeeping(start):
            return Line.LOG, line
        if (tag and (self._has_model or not _OWN_TAG.match(line))) or keys & {"type", "event"}:
            return Line.ASIDE, said
        is_step = _STEP.match(start) or self._call.match(start)
        if (is_step and not _DOUBT.search(start)) or any(each in said for each in self._overcome):
            return Line.STEP, said
        return Line.SPEECH, said if tag else raw

    def _is_housekeeping(self, line: str) -> bool:
        """A short note on the program itself, such as "Session closed successfully"."""
        if self._is_lookup or len(line.split()) > _MOST_WORDS_OF_HOUSEKEEPING or "{" in line:
            return False
        telling = self._subject.is_named_in(line) or _OUTCOME.search(line) or _DOUBT.search(line)
        parts = {part.casefold() for part in _MACHINERY.findall(line)}
        return (
            bool(parts and _ROUTINE.search(line))
            and not telling
            and parts.isdisjoint(self._task_words)
        )


def _errors_overcome(history: History) -> list[str]:
    """The text of each error after which the same tool worked."""
    worked = {each.call.tool: each.call.seq for each in history.attempts if each.seen_to_succeed}
    return [
        text
        for each in history.attempts
        if not each.seen_to_succeed and each.call.seq < worked.get(each.call.tool, 0)
        for text in leaves(each.body)
        if isinstance(text, str) and " " in text
    ]


def _blocks(lines: list[str], dumps: Dumps) -> Iterator[tuple[Line, str]]:
    """Takes out what spans several lines: tracebacks and printed data."""
    at, in_traceback = 0, False
    while at < len(lines):
        raw, length = lines[at], 1
        if in_traceback or _STACK.match(raw[:_LONGEST_LINE_START]):
            # A Python traceback ends with its first line that is not indented.
            in_traceback = raw.startswith("Traceback") or (in_traceback and raw[:1].isspace())
            yield Line.LOG, raw
        elif dump := dumps.at(lines, at, tagged=bool(_LOG.match(raw) or _TAG.match(raw))):
            length = len(dump)
            yield Line.LOG if _LOG.match(raw.strip()) else Line.DUMP, "\n".join(dump)
        else:
            yield Line.SPEECH, raw.rstrip()
        at += length


def _json_keys(line: str) -> set[str]:
    if not (line.startswith("{") and line.endswith("}")):
        return set()
    try:
        return set(json.loads(line))
    except (ValueError, RecursionError):
        return set()
