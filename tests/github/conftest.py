import time
from types import SimpleNamespace

import pytest

from tests.support.action import Runner
from tests.support.fake_github import FakeGitHub


@pytest.fixture
def github():
    fake = FakeGitHub()
    yield fake
    fake.close()


@pytest.fixture
def runner(github, tmp_path, capsys):
    return Runner(github, tmp_path, capsys)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The waits between retries, which are recorded and not slept."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=lambda: sum(waited), time=time.time)
    monkeypatch.setattr("gate.github.api.retry.time", clock)
    return waited
