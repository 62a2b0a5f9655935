"""Tests marked `docker`, `act` or `browser` skip without their tool. In CI they fail instead."""

import os

import pytest

from tests.support.action import Runner
from tests.support.engine import missing
from tests.support.fake_github import FakeGitHub


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker in ("docker", "act", "browser"):
        if item.get_closest_marker(marker) and (reason := missing(marker)):
            if os.environ.get("CI", "").lower() == "true":
                pytest.fail(f"{reason}, and under CI=true no test may skip.", pytrace=False)
            pytest.skip(reason)


@pytest.fixture
def github():
    fake = FakeGitHub()
    yield fake
    fake.close()


@pytest.fixture
def runner(github, tmp_path, capsys):
    return Runner(github, tmp_path, capsys)
