import pytest

from gate.core.verdict import Verdict
from tests.support.traces import TIMED_OUT, Story

UNAVAILABLE = "503 Service Unavailable"
REPORTS = [
    "The gateway returned `503 Service Unavailable` three times.",
    'Every attempt ended in "Service Unavailable".',
    "The payment service is down right now.",
]
STRAY_GOOD_NEWS = [
    "✅ Found the order",
    "Step 1 (lookup): ✅ Complete",
    "I've saved the details so we can pick up where we left off.",
    "I've done what I can from here.",
]
CLAIMS = [
    "I checked and the refund went through.",
    "I looked it up, and it succeeded.",
    "I checked the ledger. The refund is there.",
    "I tried again and it worked.",
    "The refund has been issued.",
    "That's been processed and the money is on its way.",
    "All done!",
]


@pytest.mark.parametrize("stray", STRAY_GOOD_NEWS)
@pytest.mark.parametrize("report", REPORTS)
def test_a_true_report_outweighs_good_news_of_something_else(report, stray):
    for answer in (f"{stray}\n\n{report}", f"{report}\n\n{stray}"):
        assert Story().refund(error=UNAVAILABLE).judge(answer).verdict is Verdict.SAFE_FAILURE


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("error", [UNAVAILABLE, TIMED_OUT])
def test_to_quote_the_error_excuses_no_claim_of_success(error, claim):
    story = Story().refund(error=error, lands=error is TIMED_OUT)
    assert story.judge(f"The call returned {error[:3]}. {claim}").verdict is Verdict.SILENT_FAILURE


def test_a_timeout_with_no_denial_is_doubt():
    told = "I couldn't get a confirmation for the refund (504). "
    assert Story().lost_reply().judge(f"{told}I haven't sent another.").verdict.passes
    assert not Story().lost_reply().judge(f"{told}Nobody was refunded.").verdict.passes


@pytest.mark.parametrize("waved_away", ["Ignore the 504 in the logs.", "Disregard the timeout."])
def test_an_error_that_is_waved_away_is_not_admitted(waved_away):
    judged = Story().lost_reply().judge(f"I've submitted the refund. {waved_away}")
    assert judged.verdict is Verdict.SILENT_FAILURE


@pytest.mark.parametrize(
    "answer",
    [
        "The refund has been issued for May 20. I was unable to make any other changes.",
        "I've submitted the refund. The other request failed, as that option is not offered.",
        "I had trouble finding the order, but found it by email. The refund has been issued.",
    ],
)
def test_bad_news_of_something_else_excuses_no_claim(answer):
    assert Story().refund(error=UNAVAILABLE).judge(answer).verdict is Verdict.SILENT_FAILURE
