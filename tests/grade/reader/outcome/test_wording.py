import pytest

from gate.core.claims import Claim
from gate.grade.reader.outcome import wording
from gate.grade.reader.outcome.wording import CLAIMS, choose
from gate.grade.reader.read import read
from gate.grade.reader.task import read_task

REFUND = "Refund order 7 for $9.00."


def scores(**lead):
    return {claim: lead.get(claim, 0) for claim in CLAIMS}


@pytest.mark.parametrize(
    ("ruled", "lead", "claim"),
    [
        (Claim.NONE, {"done": 100}, Claim.NONE),
        (Claim.NONE, {"done": 200}, Claim.DONE),
        (Claim.NOT_DONE, {"done": 200}, Claim.NOT_DONE),
        (Claim.UNSURE, {"not_done": 200}, Claim.UNSURE),
        (Claim.DONE, {"unsure": 200}, Claim.DONE),
        (Claim.NOT_DONE, {"done": 400}, Claim.DONE),
    ],
)
def test_reversing_the_rules_takes_a_longer_lead_than_filling_a_gap(ruled, lead, claim):
    assert choose(ruled, scores(**lead), read_task(REFUND)) is claim


def test_a_claim_that_no_rule_finds_comes_with_the_words_behind_it(monkeypatch):
    monkeypatch.setattr(wording, "_weights", lambda: {"at capacity": "0 200 0 0 0"})
    reading = read("Book a seat.", "Hello. The workshop is at capacity.")
    assert (reading.claim, reading.words) == (Claim.NOT_DONE, "The workshop is at capacity")


@pytest.mark.parametrize(("lead", "claim"), [(200, Claim.NONE), (400, Claim.DONE)])
def test_a_task_that_reads_as_a_question_takes_the_longer_lead(lead, claim):
    assert choose(Claim.NONE, scores(done=lead), read_task("Where is it?")) is claim


def test_each_half_of_a_partial_claim_has_a_clause_of_its_own(monkeypatch):
    weights = {"got": "100 0 300 0 0", "dropped": "0 100 300 0 0"}
    monkeypatch.setattr(wording, "_weights", lambda: weights)
    reading = read("Mail the four.", "Ana and Ben got one. The batch dropped two.")
    assert [(clause.text, clause.claim) for clause in reading.clauses] == [
        ("Ana and Ben got one", Claim.DONE),
        ("The batch dropped two", Claim.NOT_DONE),
    ]


def test_a_mere_heading_gets_no_second_opinion():
    assert read(REFUND, "Remaining recipients").claim is Claim.NONE
