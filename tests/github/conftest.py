import time
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The waits between retries, which are recorded and not slept."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=lambda: sum(waited), time=time.time)
    monkeypatch.setattr("gate.github.api.retry.time", clock)
    return waited
