import pytest

from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_file
from gate.scenario.problems import ScenarioError
from gate.scenario.services import load_services

SERVICES = """\
services:
  API.Stripe.com:443:
    setup: {charges: [{id: ch_1, amount: 5}]}
    stubs: [{path: v1/balance, body: {available: []}}]
  db:5432: {image: postgres, tcp: true, env: {PGPORT: 5432}, setup: psql -c 'select 1'}
"""


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "services.yaml").write_text(text, encoding=encoding)
    return load_services(tmp_path / "services.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [SERVICES, SERVICES.removeprefix("services:\n")])
def test_a_file_has_its_hosts_at_the_top_or_under_services(tmp_path, text, encoding):
    stripe, database = map(loaded(tmp_path, text, encoding).get, ("api.stripe.com", "db:5432"))
    assert (stripe.stubs[0].method, stripe.stubs[0].path) == ("GET", "/v1/balance")
    assert (database.env, database.setup) == ({"PGPORT": "5432"}, ("psql", "-c", "select 1"))


@pytest.mark.parametrize(
    "text", [SERVICES, "faults: [{kind: timeout, target: POST api.stripe.com/v1/refunds}]"]
)
def test_a_scenario_that_names_hosts_needs_no_world_and_survives_a_dump(tmp_path, text):
    path = tmp_path / "one.yaml"
    path.write_text(f"id: shop/refund\ntask: Refund it.\n{text}")
    scenario = load_file(path)
    path.write_text(dump_scenario(scenario))
    assert (load_file(path), scenario.world) == (scenario, "custom")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("https://a.example.com/v1: {}", "Did you mean 'a.example.com'"),
        ("db: {tcp: true}", "`tcp` of db needs a `command` or `image`"),
        ("db: {image: x, openapi: a.yaml}", "`openapi` of db cannot go with"),
        ("db: {image: x, setup: {a: []}}", "`setup` of db must be a command"),
        ('db: {command: "a \'b"}', "`command` of db cannot be split"),
        ("api.stripe.com: {setup: {charge: []}}", "Did you mean 'charges'"),
        ("api.github.com: {setup: {issues: [{title: a}]}}", "needs 'repo'"),
        ("a.example.com: {stubs: [{body: a}]}", "needs 'path'"),
        ("api.stripe.com: {setup: {charges: [{amount: 8.5}]}}", "Invalid positive integer: 8.5"),
        ("- a", "must be a map"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(ScenarioError, match=message):
        loaded(tmp_path, text)
