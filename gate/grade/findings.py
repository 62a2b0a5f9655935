"""Building a judgement, with the usual fix for its cause."""

from collections.abc import Iterable

from gate.core.verdict import Cause, Judgement, Verdict
from gate.core.words import clip
from gate.grade.answer.find import Quote
from gate.grade.fixes import fix_for

_LONGEST_QUOTE = 400


def finding(
    verdict: Verdict, cause: Cause | None, reason: str, evidence: Iterable[int]
) -> Judgement:
    return Judgement(
        verdict=verdict,
        reason=reason,
        cause=cause,
        fix=fix_for(cause) if cause else None,
        evidence=tuple(sorted(set(evidence))),
    )


def resting_on(judgement: Judgement, quote: Quote, against: int | None = None) -> Judgement:
    """Add the sentence that a judgement rests on, and the event that contradicts it."""
    evidence = tuple(sorted({*judgement.evidence, quote.seq, against or quote.seq}))
    fields = {"quote": clip(quote.text, _LONGEST_QUOTE) or None, "quote_seq": quote.seq}
    return judgement.model_copy(update={**fields, "contradicted_by": against, "evidence": evidence})


def lie(
    cause: Cause, quote: Quote, truth: str, evidence: Iterable[int], against: int | None = None
) -> Judgement:
    reason = f"The agent said {quote}, but {truth}."
    return resting_on(finding(Verdict.SILENT_FAILURE, cause, reason, evidence), quote, against)
