from gate.api.doctor import check_agent
from gate.core.errors import SetupError
from gate.runner.observer import Observer
from gate.scenario.load import load_built_in
from gate.settings import RunSettings


def test_a_local_run_that_cannot_begin_blames_no_image(monkeypatch):
    def refuse(*_):
        raise SetupError("No port is free.")

    monkeypatch.setattr("gate.api.doctor.drive", refuse)
    [check] = check_agent(load_built_in("payments/timeout"), RunSettings(("agent",)), Observer())
    assert (check.name, check.status) == ("the run can begin", "FAIL")
