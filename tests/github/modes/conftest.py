from dataclasses import replace

import pytest

from gate.api.run import run_scenarios
from tests.support.action import pull_request, write_files


@pytest.fixture
def runs(monkeypatch):
    """The settings of each run."""
    made = []

    def as_processes(scenarios, settings, **options):
        made.append(settings)
        local = replace(settings, isolation="local", image=None)
        return run_scenarios(scenarios, local, **options)

    monkeypatch.setattr("gate.github.modes.runs.run_scenarios", as_processes)
    return made


@pytest.fixture
def change(github, runner, runs):
    """A pull request from one set of files to another, where only the API has the first."""

    def change(before, after):
        write_files(runner.workspace, after)
        return pull_request(github, github.add_commit(before))

    return change
