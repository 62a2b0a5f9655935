"""The base's model replies, which stand in for the model in a job that has no key."""

import os
from pathlib import Path

from gate.core.results import REPLIES_FOLDER
from gate.github.base.search import BaseSearch
from gate.github.event import Event
from gate.github.inputs import Inputs
from gate.proxy.model.providers.destination import UPSTREAM_VARIABLE
from gate.proxy.model.providers.variables import credential_names, model_environ
from gate.report.files import report_file
from gate.runner.replies import KeptReplies
from gate.runner.trial.environment import passed_variables
from gate.settings import RunSettings


def base_replies(
    event: Event, inputs: Inputs, settings: RunSettings, search: BaseSearch | None, scratch: Path
) -> Path | None:
    """Their folder, or None when the model is to answer. Raises `UsageError` for damaged ones."""
    environ = model_environ(os.environ, passed_variables(settings.pass_env))
    ours = credential_names(environ)
    # A job that gets no secrets may still set a placeholder, such as AWS keys for an emulator.
    if settings.replies or inputs.base == "none" or (ours and not event.restricted):
        return None
    if inputs.base_path is None:
        found = search.find(files_to=scratch) if search else None
        folder = found.folder if found else None
    else:
        folder = report_file(inputs.base_path).parent
    if folder is None or not any((folder / REPLIES_FOLDER).glob("*/*")):
        return None
    needed = KeptReplies(folder).credentials
    needs_none = not needed and (settings.model_upstream or UPSTREAM_VARIABLE in environ)
    return None if needs_none or needed & ours else folder
