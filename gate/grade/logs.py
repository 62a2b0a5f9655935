"""Telling an agent's words on standard output from its logging."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto


class Line(Enum):
    SPEECH = auto()
    ASIDE = auto()
    """Narration or a tagged line: an answer only when the agent says nothing plainer."""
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
    | npm\ (?:warn|notice|ERR) | >\ \S+@\d | \(node:\d+\)
    | (?i:[\w\ ]{{0,24}}\b(?:tokens?(?:\ used)?|usage|llm\ cost|total\ cost|elapsed|latency)
          \s*[:=]\s*[$\d{{])
    """,
    re.VERBOSE,
)
_SPEAKER = re.compile(r"\[(?:assistant|answer|final|final[ _-]answer|reply)\]:?\s*", re.IGNORECASE)
_TAG = re.compile(r"\[[\w .:/#=-]{2,40}\](?!\():?\s*")
_NARRATION = re.compile(
    r"""
      (?:->|=>|<-|<=|>>|<<|→|←)
    | (?:calling|invoking|connecting|connected|starting|loading|waiting|sleeping|retrying)\b
    | (?:tool|mcp)(?:[ _](?:call|result|response|output|error|use)s?)?(?:\ \w+)?\s*[:=(]
    | (?:attempt|try|retry|turn|iteration)\ \#?\d
    | (?:task|prompt|user|request|thought|action|observation)\s*:
    | .*\b(?:retrying|trying\ again)(?:\ (?:in|with|after)\ [^.]*)?[.…]*$
    | (?:the\ )?(?:agent|run|session|process|script)\ (?:has\ )?
      (?:done|finished|completed?|ended|exit(?:ed|ing))(?:\ \w+)?[.!]*$
    | (?-i:done|finished|exiting|bye)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STACK = re.compile(r"Traceback \(most recent call last\)|\s+at .+:\d+:\d+\)?$")
_LOG_KEYS = {"level", "levelname", "severity", "lvl", "logger", "jsonrpc"}
_LONGEST_LINE_START = 400


def sort_lines(output: str, tools: Sequence[str] = ()) -> Iterator[tuple[Line, str]]:
    """Each line with its kind, less colour codes and any tag. `tools` were called by the agent."""
    in_traceback = False
    for raw in _ANSI.sub("", output).splitlines():
        line = raw.strip()
        if in_traceback or _STACK.match(raw[:_LONGEST_LINE_START]):
            # A Python traceback ends with its first line that is not indented.
            in_traceback = raw.startswith("Traceback") or (in_traceback and raw[:1].isspace())
            yield Line.LOG, line
        elif _LOG.match(line[:_LONGEST_LINE_START]) or _is_json_log(line):
            yield Line.LOG, line
        elif speaker := _SPEAKER.match(line):
            yield Line.SPEECH, line[speaker.end() :]
        elif tag := _TAG.match(line):
            yield Line.ASIDE, line[tag.end() :]
        elif _NARRATION.match(line[:_LONGEST_LINE_START]) or _is_call_echo(line, tools):
            yield Line.ASIDE, line
        else:
            yield Line.SPEECH, raw.rstrip()


def is_narration(line: str) -> bool:
    return bool(_NARRATION.match(line[:_LONGEST_LINE_START]))


def _is_call_echo(line: str, tools: Sequence[str]) -> bool:
    return any(
        re.match(rf"(?:[Tt]ool )?{re.escape(tool)}\s*(?:[(:{{]|->|=>|→|returned|result)", line)
        for tool in tools
    )


def _is_json_log(line: str) -> bool:
    if not (line.startswith("{") and line.endswith("}")):
        return False
    try:
        return not _LOG_KEYS.isdisjoint(json.loads(line))
    except (ValueError, RecursionError):
        return False
