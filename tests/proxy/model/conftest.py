import pytest

from gate.proxy.model.scripted.server import scripted_model
from tests.support.model import REAL_KEY, refund_policy


@pytest.fixture
def model():
    with scripted_model(refund_policy, key=REAL_KEY) as running:
        yield running
