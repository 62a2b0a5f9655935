"""A trial's model replies, as a report folder keeps them for a later run."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.core.record import Record
from gate.core.results import REPLIES_FOLDER, replies_name
from gate.proxy.model.replies.recorded import Exchange, RecordedReplies
from gate.settings import spell

_LIMIT_BYTES = 200 * 2**20


class _File(Record):
    format_version: Literal[1] = 1
    exchanges: list[Exchange]


def replies_text(exchanges: Sequence[Exchange]) -> str:
    return json.dumps(_File(exchanges=list(exchanges)).to_json(), ensure_ascii=False) + "\n"


class KeptReplies:
    """Those of one earlier run."""

    def __init__(self, folder: Path) -> None:
        """Raises `UsageError` for a folder with none, which would send every call to the model."""
        self._folder = folder if (folder / REPLIES_FOLDER).is_dir() else folder.resolve().parent
        files = (self._folder / REPLIES_FOLDER).glob("*/trial_*.json")
        first = min(files, default=None)
        if first is None or not first.resolve().is_relative_to(folder.resolve()):
            raise UsageError(
                f"{spell('replies')}: {folder} holds no model replies. "
                f"Give the folder that an earlier run wrote with {spell('report-dir')}."
            )
        self.credentials = {each.credential for each in _read(first)} - {""}
        """The variables of the real credentials that the run used."""

    def of(self, scenario_id: str, index: int) -> RecordedReplies:
        """Raises `UsageError` for a damaged file. A trial that has none has no replies."""
        path = self._folder / replies_name(scenario_id, index)
        exchanges = _read(path) if path.is_file() else []
        return RecordedReplies(exchanges, live=None, credentials=self.credentials)


def _read(path: Path) -> list[Exchange]:
    try:
        return _File.model_validate_json(read_text(path, limit_bytes=_LIMIT_BYTES)).exchanges
    except ValidationError as error:
        raise UsageError(
            f"{path} is damaged, or from a newer Chaosline. Get it again, or upgrade."
        ) from error
