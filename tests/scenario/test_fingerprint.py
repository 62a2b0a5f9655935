import pytest

from gate.scenario.fingerprint import fingerprint
from gate.scenario.load import load_text
from gate.scenario.select import select_scenarios

OWN = """
id: shop/double-charge
world: custom
servers:
  billing: {command: python, args: [billing.py], env: {MODE: test}}
tool: process_charge
tools:
  process_charge: {keyArgument: request_id, identity: [order_id]}
task: Charge order 17 for 900 cents.
faults:
  - {kind: timeout_after_commit, on_call: 1, when: request.cents > 100}
expect:
  effects: [{tool: process_charge, args: {order_id: 17}}]
"""


def of(text):
    return fingerprint(load_text(text, "own.yaml"))


def test_an_unchanged_scenario_has_the_fingerprint_that_release_1_0_stored():
    [built_in] = [one for one in select_scenarios() if one.id == "payments/timeout-after-commit"]
    assert fingerprint(built_in) == "aa4999b010192e9a"
    assert of(OWN) == of(f"{OWN}description: Reworded.\ntags: [smoke]") == "a63cd10c47becd4e"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("900 cents.", "900 cents.\nturns: [Yes please.]"),
        ("expect:", "expect:\n  mustRecover: true"),
        ("{keyArgument", "{idempotent: true, keyArgument"),
        ("MODE: test", "MODE: live"),
        ("order_id: 17", "order_id: 18"),
    ],
)
def test_any_change_of_substance_gives_another(old, new):
    assert of(OWN.replace(old, new)) != of(OWN)
