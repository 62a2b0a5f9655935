from gate.runner.trial.life import start_up_s
from tests.support.traces import Story


def test_start_up_lasts_until_the_first_call():
    assert start_up_s(Story().wait(7).refunded().wait(5).refunded().end()) == 7


def test_an_agent_that_never_calls_is_excused_nothing():
    assert start_up_s(Story().wait(7).end()) == 0
