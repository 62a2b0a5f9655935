import pytest

from tests.support.cli import chaosline

FAULT = "faults: [{kind: timeout, target: POST orders.example.com/refunds}]"


def run(folder, keys, isolation):
    (folder / "scenarios").mkdir()
    (folder / "scenarios/one.yaml").write_text(f"id: shop/refund\ntask: Refund it.\n{keys}")
    flags = ("--scenario", "shop/refund", "--isolation", isolation)
    done = chaosline(folder, "run", *flags, "--", "touch", folder / "ran")
    assert (done.returncode, (folder / "ran").exists()) == (2, False)
    return " ".join(done.stderr.split())


@pytest.mark.parametrize("keys", [FAULT, "services: {orders.example.com: {}}"])
def test_a_scenario_that_names_a_host_is_refused_under_local_isolation(tmp_path, keys):
    assert "needs Docker: under local isolation its calls would reach the real orders" in run(
        tmp_path, keys, "local"
    )


def test_a_broken_spec_stops_the_run_before_any_container(tmp_path):
    (tmp_path / "api.yaml").write_text("paths: [")
    keys = "services: {orders.example.com: {openapi: api.yaml}}"
    assert "the OpenAPI spec of orders.example.com" in run(tmp_path, keys, "docker")
