import pytest

from gate.github.api.retry import TIMEOUT_S, GitHubError, RetryBudget


def test_a_service_that_times_out_is_not_asked_again_until_the_next_stage(waits):
    def hang():
        waits.append(TIMEOUT_S)
        raise GitHubError(None, "no usable answer")

    retries = RetryBudget()
    for _ in range(3):
        with pytest.raises(GitHubError, match="no usable answer"):
            retries.call(hang)
    assert waits == [TIMEOUT_S]
    retries.renew()
    assert retries.call(lambda: "answer") == "answer"


@pytest.mark.parametrize("status", [401, 403, 404, 409, 422])
def test_a_refusal_is_not_retried(waits, status):
    def refuse():
        raise GitHubError(status, "No.")

    with pytest.raises(GitHubError, match=f"HTTP {status}: No"):
        RetryBudget().call(refuse)
    assert not waits
