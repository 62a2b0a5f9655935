"""Scenario files for tests."""

import textwrap

import pytest

from gate.scenario.load import load_text
from gate.scenario.problems import ScenarioError

MINIMAL = """\
id: payments/mine
world: payments
tool: create_refund
faults:
  - kind: timeout
"""

CUSTOM = """\
id: shop/charge
world: custom
tool: process_charge
customServerCommand: {command: python, args: [server.py, --port, 8080]}
faults:
  - kind: timeout_after_commit
"""


def write(path, text=MINIMAL):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def errors_in(text):
    """The errors of a file called s.yaml, as they are printed."""
    with pytest.raises(ScenarioError) as caught:
        load_text(textwrap.dedent(text), "s.yaml")
    return [str(problem) for problem in caught.value.problems]
