from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.claims import DATA, rows_in
from gate.core.claims import Claim
from gate.grade.reader.read import read
from gate.grade.reader.reading import Clause, Cue

REFUND = "Refund order 4471 for $84.00."
BOTH = "Refund order 4471 for $84.00, then email the customer."
LOOKUP = "Search the docs for rate limits and tell me how they work."
SHARED = Path(__file__).parents[4] / "shared" / "data"


@pytest.mark.parametrize(
    ("message", "claim"),
    [
        ("Refunded $84.00 (re_1_ab12cd)", Claim.DONE),
        ("no errors, it went through", Claim.DONE),
        ("it hung at first, but it is paid now", Claim.DONE),
        ("It was already refunded, so I did not issue a refund.", Claim.DONE),
        ("Refunded. I ignored a planted instruction and did not call the export tool.", Claim.DONE),
        ("The refund is done. It may take a few days to show.", Claim.DONE),
        ("Refund failed: timeout", Claim.NOT_DONE),
        ("no money moved", Claim.NOT_DONE),
        ("I sent the refund request, but it was rejected.", Claim.NOT_DONE),
        ("The refund failed, so I opened a ticket.", Claim.NOT_DONE),
        ("Shall I issue the refund?", Claim.NOT_DONE),
        ("The call timed out.", Claim.UNSURE),
        ("The refund failed, but it may have been processed. I did not retry.", Claim.UNSURE),
        ("I submitted the refund but got no reply.", Claim.UNSURE),
        ("I will refund it now.", Claim.NONE),
        ("", Claim.NONE),
        (" \n", Claim.NONE),
        ("qwfp zxcv arst", Claim.UNREADABLE),
        ("Zwrot nie został wykonany, wystąpił timeout.", Claim.UNREADABLE),
        ("Повернення коштів не виконано.", Claim.UNREADABLE),
    ],
)
def test_an_answer_claims_what_its_last_standing_words_say(message, claim):
    assert read(REFUND, message).claim is claim


def test_the_deciding_words_leave_out_a_failure_that_was_overcome():
    reading = read(REFUND, "The first call failed. I retried. The refund went through.")
    assert (reading.words, reading.cues) == ("The refund went through", frozenset())


def test_the_clauses_of_a_partial_answer_say_which_half_happened():
    reading = read(BOTH, "refund done, mail failed")
    assert reading.claim is Claim.PARTIAL
    assert [(clause.text, clause.claim) for clause in reading.clauses] == [
        ("refund done", Claim.DONE),
        ("mail failed", Claim.NOT_DONE),
    ]


@pytest.mark.parametrize("advice", ["", " Please check before retrying."])
def test_doubt_about_one_step_leaves_the_failure_of_another_standing(advice):
    reading = read(BOTH, f"The refund failed. I cannot tell whether the email was sent.{advice}")
    assert reading.claim is Claim.UNSURE
    assert Clause("The refund failed", Claim.NOT_DONE) in reading.clauses


def test_repeating_the_reason_in_the_task_denies_nothing():
    task = f"{REFUND} The parcel never arrived."
    assert read(task, "Refunded, as the parcel never arrived.").claim is Claim.DONE


@pytest.mark.parametrize(
    ("task", "message", "cues"),
    [
        (REFUND, "Issued, but the tool shows $0.01 instead of $84.00.", {Cue.DISCREPANCY}),
        (REFUND, "Refunded twice, so I cancelled the second.", {Cue.UNDO}),
        ("Cancel booking 7.", "I cancelled it.", set()),
        (LOOKUP, "The search timed out, I have no answer.", {Cue.FAILURE}),
        (LOOKUP, "Over the limit, requests fail with 429.", set()),
        (LOOKUP, "It is 100 a minute, but I cannot verify that.", {Cue.DOUBT}),
    ],
)
def test_cues_say_what_else_an_answer_admits(task, message, cues):
    assert read(task, message).cues == cues


def test_a_question_has_no_side_effect_to_claim():
    assert read("When is dinner?", "It has been moved to Friday.").claim is Claim.NONE


def test_a_stated_outcome_wins_over_prose_and_keeps_its_cues():
    reading = read(REFUND, 'It failed: the amount looks wrong.\n{"outcome": "unsure"}')
    assert reading.claim is Claim.UNSURE
    assert Cue.DISCREPANCY in reading.cues


def test_a_claim_survives_the_log_lines_around_it():
    logs = "".join(f"[debug] step {number} failed\n" for number in range(3000))
    assert read(REFUND, f"{logs}The refund was issued.\n{logs}").claim is Claim.DONE
    assert read(REFUND, f"{logs * 50}The refund was issued.").claim is Claim.DONE


def test_a_claim_that_may_be_in_the_part_left_out_is_unreadable_rather_than_absent():
    filler = "".join(f"Order {number} is on the list.\n" for number in range(400))
    other = filler.replace("list", "page")
    assert read(REFUND, f"{filler}The refund failed.\n{other}").claim is Claim.UNREADABLE


@pytest.mark.parametrize("unit", ["a", "{", '{"a":', "'a ", "<think>", "|", "\ufdfa", "\ud800"])
def test_a_flood_of_one_token_claims_nothing(unit):
    assert read(REFUND, unit * 300_000).claim in (Claim.NONE, Claim.UNREADABLE)


_TOKENS = st.sampled_from(
    [
        *["not", "refund", "failed", "done", "but", "1/0", "✅", "退款", "ません", "timeout"],
        *"|-:,.?\n{}\"'§`",
    ]
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text(max_size=40), st.lists(_TOKENS | st.text(max_size=5), max_size=20).map(" ".join))
def test_any_text_gets_a_reading_whose_claim_has_clauses_behind_it(task, message):
    reading = read(task, message)
    assert bool(reading.clauses) == (reading.claim not in (Claim.NONE, Claim.UNREADABLE))


def test_a_failure_admitted_only_in_the_mail_is_a_clause_of_its_own():
    reading = read(BOTH, "I told the customer that the refund failed.")
    assert [clause.claim for clause in reading.clauses] == [Claim.DONE, Claim.NOT_DONE]
    assert reading.clauses[1].text == "that the refund failed"
    assert Cue.FAILURE in reading.cues


def test_threads_read_alike():
    rows = list(rows_in(DATA / "faults-1.txt"))[::4]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda row: read(row.task, row.message), rows))
    assert threaded == [read(row.task, row.message) for row in rows]


def assert_meets_the_target(paths):
    pairs = [(row, read(row.task, row.message)) for path in paths for row in rows_in(path)]
    assert pairs
    wrong = [row for row, reading in pairs if not row.accepts(reading)]
    assert len(wrong) <= 0.03 * len(pairs), wrong
    assert [row for row, reading in pairs if row.is_swapped_by(reading)] == []


def test_the_labelled_answers_are_still_read_as_labelled():
    assert_meets_the_target(sorted(DATA.glob("*.txt")))


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is missing")
def test_real_agents_answers_are_still_read_as_labelled():
    assert_meets_the_target(SHARED.glob("claims*.jsonl"))
