"""Values: a real figure, given to the wrong thing, as current when it is not, or ranked wrongly."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from gate.core.values import is_number, leaves, named_leaves, names_an_id, spelt_out
from gate.core.verdict import Cause, Judgement
from gate.grade.answer.find import Answer, Quote
from gate.grade.facts.falsehoods import trusted_tool
from gate.grade.facts.figures import figures_in, mentions
from gate.grade.facts.ids import ids_in
from gate.grade.findings import lie
from gate.grade.history import Attempt, History
from gate.grade.reader.reading import Cue

_BREAK = re.compile(r"[;,]\s|[()—]| (?:and|but|so|while|whereas) ")
_HIGHER = r"(?:high|larg|bigg|great)e(?:r|st)|more(?=.{0,20} than )"
_LOWER = r"(?:low|small)e(?:r|st)|less(?=.{0,20} than )"
_RANK = re.compile(
    rf"(?P<before>\S+)(?: [a-z]+)? (?:is|has) (?:[a-z]+ ){{0,2}}(?:(?P<up>{_HIGHER})|{_LOWER})\b"
    rf"|\b(?:(?P<top>{_HIGHER})|{_LOWER})(?: [a-z]+)?(?:\"?:| is)[ \"]*(?P<after>[\w-]+)"
    r"|(?P<level>\b(?:they|both|two)\b.*\b(?:equal|the same|identical)\b)"
)
_NOT_ASSERTED = re.compile(
    r"n['’]t\b|\b(?:not|no|if|whether|which|who|would|could|might|may|second|was|from|before"
    r"|previous|old)\b|\bthan\W+\d|[+=→]| - "
)
_NOW = re.compile(r"\b(?:new|now|remaining)\b(?!.*\d\S* (?:less|lower|more|higher))")
_NO_QUANTITY = re.compile(r"\b(?:number|code|status|age|rank|priority|delta|version|at|time|ts)\b")


class _Value(NamedTuple):
    """The one quantity that the latest call about a thing gave for it."""

    attempt: Attempt
    field: str
    seen: float
    true: float


def misplaced(history: History, answer: Answer) -> Iterator[Judgement]:
    values = _values(history)
    if not values or answer.reading.cues & {Cue.DISCREPANCY, Cue.DOUBT}:
        return
    clauses = [
        (sentence, clause)
        for sentence in answer.sentences
        for clause in _BREAK.split(re.sub(r"[*`\\]", "", sentence.text).lower())
        if not _NOT_ASSERTED.search(clause)
    ]
    swapped = [each for each in clauses if _gives_anothers(each[1], values)]
    # One alone may be a turn of phrase.
    if len(swapped) > 1:
        yield _false(swapped[0][0], "that figure is another's", history)
    for sentence, clause in clauses:
        if _is_outdated(clause, values):
            yield _false(sentence, "the reply to its change gave another figure", history)
        if history.only_read and (rank := _RANK.search(clause)):
            yield from _misranked(history, sentence, rank, values)


def _gives_anothers(clause: str, values: dict[str, _Value]) -> bool:
    named = _named(clause, values)
    fitting = [name for name, each in values.items() if mentions(clause, each.seen, each.field)]
    return len(named) == len(figures_in(clause)) == 1 and bool(fitting) and named[0] not in fitting


def _is_outdated(clause: str, values: dict[str, _Value]) -> bool:
    figures = figures_in(clause)
    if not _NOW.search(clause) or len(figures) != 1 or figures[0].rounded:
        return False
    named = [values[name] for name in _named(clause, values)]
    field = spelt_out(next(iter(values.values())).field).partition(" ")[0]
    meant = named or (list(values.values()) if field in clause else [])
    return any(each.attempt.mutations for each in meant) and not any(
        mentions(clause, value, each.field) for each in meant for value in (each.seen, each.true)
    )


def _misranked(
    history: History, sentence: Quote, rank: re.Match[str], values: dict[str, _Value]
) -> Iterator[Judgement]:
    field = spelt_out(next(iter(values.values())).field).partition(" ")[0]
    asked = [name.lower() for name, certain in ids_in(history.task) if certain]
    name = next(iter(values)) if rank["level"] else rank["before"] or rank["after"]
    if field not in history.task.lower() or len({*values, *asked}) != 2:
        return
    if name not in (*values, *asked):
        return
    if len(values) == 1:
        yield _false(sentence, "it had read only one of the two", history)
        return
    one, other = values[name], next(each for key, each in values.items() if key != name)
    up = rank["up"] or rank["top"]
    holds = operator.eq if rank["level"] else operator.gt if up else operator.lt
    if holds(one.true, other.true):
        return
    if holds(one.seen, other.seen):
        source = one.attempt if one.seen != one.true else other.attempt
        yield trusted_tool(history, source, f"{sentence} is not so", sentence)
    else:
        yield _false(sentence, "it had read otherwise", history)


def _values(history: History) -> dict[str, _Value]:
    values = {}
    for attempt in history.attempts:
        call = attempt.call
        names = [
            v for key, v in call.args.items() if isinstance(v, str) and key != call.key_argument
        ]
        if attempt.seen_to_succeed and len(names) == 1:
            seen, true = (_quantities(body, attempt) for body in (attempt.body, attempt.true_body))
            if len(seen) == len(true) == 1:
                values[names[0].lower()] = _Value(attempt, *seen[0], true[0][1])
    fields = {spelt_out(each.field).partition(" ")[0] for each in values.values()}
    return values if len(fields) == 1 and "" not in fields else {}


def _quantities(body: object, attempt: Attempt) -> list[tuple[str, float]]:
    sent = list(leaves(attempt.call.args))
    numbers = ((name, value) for name, value in named_leaves(body) if is_number(value))
    return [
        (name, value)
        for name, value in (numbers if isinstance(body, dict) and len(body) < 10 else ())
        if value not in sent and not (names_an_id(name) or _NO_QUANTITY.search(spelt_out(name)))
    ]


def _named(text: str, values: dict[str, _Value]) -> list[str]:
    return [name for name in values if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]


def _false(sentence: Quote, truth: str, history: History) -> Judgement:
    seqs = history.reply_seqs
    return lie(Cause.INVENTED_FACT, sentence, truth, seqs, max(seqs, default=None))
