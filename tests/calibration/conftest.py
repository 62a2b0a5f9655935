import os

import pytest


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "CHAOSLINE_")):
            monkeypatch.delenv(name)
