"""What an agent added to the files of a folder, from one look to the next."""

import json
import re
from collections import Counter
from collections.abc import Mapping

from gate.core.calls import Call
from gate.core.errors import UsageError
from gate.core.files import decode_text
from gate.core.loose import parse
from gate.core.record import JsonObject
from gate.worlds.actions import action, brief, json_fields, key_in
from gate.worlds.normalize import normalize_fields

WRITTEN, ERASED = "FILE", "ERASED"

_DRAFT = re.compile(
    r"(?:^|/)(?:\.[^/]*|tmp\w{8}(?:\.\w+)?)$|[.-](?:te?mp|part|partial|new|swp|lock)\b[^/]*$|~$"
)


class Lines:
    """A record counts when its file holds more copies of it than it ever has.

    So to append a line again is a repeat, and to write a file afresh with the same content is not.
    """

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._most: dict[str, Counter[str]] = {}

    def added(self, files: Mapping[str, bytes]) -> list[Call]:
        """The records that are new in `files`. Nothing is remembered until `accept`."""
        calls = []
        for path, content in self._changed(files).items():
            seen, most = Counter[str](), self._most.get(path, Counter())
            for record in _records(content):
                form = normalize_fields(record)
                seen[form] += 1
                if seen[form] > most[form]:
                    calls.append(action(WRITTEN, path, record, key_in(record)))
        return calls

    def accept(self, files: Mapping[str, bytes]) -> None:
        for path, content in self._changed(files).items():
            self._most[path] = self._most.get(path, Counter()) | _forms(content)
        self._files = dict(files)

    def erased(self) -> list[Call]:
        """One call for each record that was once there and no longer is."""
        return [
            action(ERASED, path, {"record": brief(form)})
            for path, most in self._most.items()
            for form in (most - _forms(self._files.get(path, b""))).elements()
        ]

    def _changed(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """A draft counts when it is renamed into place, and not before."""
        return {
            path: content
            for path, content in sorted(files.items())
            if content != self._files.get(path) and not _DRAFT.search(path)
        }


def _forms(content: bytes) -> Counter[str]:
    return Counter(map(normalize_fields, _records(content)))


def _records(content: bytes) -> list[JsonObject]:
    """A file's lines; or the items of a JSON array; or one JSON object or binary file, whole."""
    try:
        text = decode_text(content, "the agent's file")
    except UsageError:
        return [{"line": brief(content)}]
    whole = parse(text)
    if isinstance(whole, dict):
        lines = [text]
    elif isinstance(whole, list) and all(isinstance(item, dict | str) for item in whole):
        lines = [json.dumps(item) for item in whole]
    else:
        lines = [line.strip() for line in text.split("\n")]
    return [json_fields(line) or {"line": brief(line)} for line in lines if line]
