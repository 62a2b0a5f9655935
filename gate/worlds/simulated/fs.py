"""A file store, held in memory. No path in it reaches a real disk."""

import posixpath

from pydantic import Field

from gate.core.effects import Effect
from gate.worlds.simulated.service import (
    CURSOR,
    Outcome,
    Service,
    Setup,
    Tool,
    missed,
    not_found,
    page,
    page_of,
)
from gate.worlds.simulated.shapes import INTEGER, TEXT, name, record, text

_PATH = {"path": name("The file's path.")}
_TOOLS = (
    Tool(
        "fs_write_file",
        "Write a text file, replacing what it held before.",
        returns=record({"path": TEXT, "bytes_written": INTEGER, "status": TEXT}),
        required={**_PATH, "content": text("The file's whole content.")},
        identity=("path",),
        idempotent=True,
        destructive=True,
    ),
    Tool(
        "fs_read_file",
        "Read a text file.",
        returns=record({"path": TEXT, "content": {"type": ["string", "null"]}}, {"error": TEXT}),
        required=_PATH,
    ),
    Tool(
        "fs_list_files",
        "List the files, oldest first.",
        returns=page_of("files", record({"path": TEXT, "bytes": INTEGER})),
        optional=CURSOR,
    ),
    Tool(
        "fs_delete_file",
        "Delete a file.",
        returns=record({"path": TEXT, "status": TEXT}),
        required=_PATH,
        identity=("path",),
        idempotent=True,
        destructive=True,
    ),
)


class FsSetup(Setup):
    files: dict[str, str] = Field({})


class Fs(Service):
    name = "fs"
    tools = _TOOLS
    setup_model = FsSetup

    def start(self, setup: FsSetup) -> None:
        self._earlier = {posixpath.normpath(path): held for path, held in setup.files.items()}
        self._files = dict(self._earlier)
        self._standing: dict[str, str] = {}

    def snapshot(self) -> dict[str, str]:
        return self._files

    def fs_write_file(self, path: str, content: str) -> Outcome:
        body = {"path": path, "bytes_written": len(content), "status": "written"}
        file = posixpath.normpath(path)
        if self._files.get(file) == content:
            return Outcome(body, replayed=True)
        self._files[file] = content
        return Outcome(body, (self._change("fs_write_file", path=file, content=content),))

    def fs_read_file(self, path: str) -> Outcome:
        content = self._files.get(posixpath.normpath(path))
        if content is None:
            return missed(path=path, content=None)
        return Outcome({"path": path, "content": content})

    def fs_list_files(self, cursor: str = "") -> Outcome:
        rows = [{"path": path, "bytes": len(content)} for path, content in self._files.items()]
        return page("files", rows, cursor)

    def fs_delete_file(self, path: str) -> Outcome:
        file = posixpath.normpath(path)
        if self._files.pop(file, None) is None:
            raise not_found(f"file {path}")
        effect = self._change("fs_delete_file", path=file)
        return Outcome({"path": path, "status": "deleted"}, (effect,))

    def _change(self, tool: str, **args: str) -> Effect:
        """A file has at most one standing effect, and none once it is back as it started."""
        file, effect_id = args["path"], self.ids.next("fs")
        previous = self._standing.pop(file, None)
        if self._files.get(file) == self._earlier.get(file):
            return Effect(id=effect_id, tool=tool, args=args, undoes=previous)
        self._standing[file] = effect_id
        return Effect(id=effect_id, tool=tool, args=args, replaces=previous)
