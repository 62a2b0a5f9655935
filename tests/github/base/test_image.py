import os

import pytest

from gate.github.base.image import may_hold_change
from gate.settings import RunSettings
from tests.support.action import write_files
from tests.support.engine import base_image


def in_image(folder, command):
    write_files(folder, dict.fromkeys(("agent.py", "bot/main.py", "package.json", ".git/HEAD"), ""))
    return RunSettings.of(command.split(), workspace=folder, image=base_image())


@pytest.mark.parametrize("command", ["my-agent", "python /app/agent.py", "python -m installed"])
def test_a_command_that_starts_nothing_in_the_folder_runs_the_images_code(tmp_path, command):
    assert may_hold_change(in_image(tmp_path, command), tmp_path)


@pytest.mark.docker
@pytest.mark.parametrize("command", ["python ./agent.py", "python -m bot.main", "npm start"])
def test_any_other_does_only_in_an_image_built_since_the_checkout(tmp_path, command):
    settings = in_image(tmp_path, command)
    assert not may_hold_change(settings, tmp_path)
    os.utime(tmp_path / ".git/HEAD", (1, 1))
    assert may_hold_change(settings, tmp_path)
