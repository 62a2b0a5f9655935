"""The four methods of asyncio's loop that a tunnel uses, without the time that asyncio takes."""

from __future__ import annotations

import select

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class PollLoop:
    def __init__(self) -> None:
        self._readers: dict[int, Callable[[], object]] = {}
        self._writers: dict[int, Callable[[], object]] = {}

    def add_reader(self, fd: int, callback: Callable[[], object]) -> None:
        self._readers[fd] = callback

    def add_writer(self, fd: int, callback: Callable[[], object]) -> None:
        self._writers[fd] = callback

    def remove_reader(self, fd: int) -> None:
        self._readers.pop(fd, None)

    def remove_writer(self, fd: int) -> None:
        self._writers.pop(fd, None)

    def run_forever(self) -> None:
        while True:
            self.run_once()

    def run_once(self) -> None:
        for table, fd, callback in self._ready():
            # An earlier callback may have closed the descriptor, and its number may be reused.
            if table.get(fd) is callback:
                callback()

    def _ready(self) -> list[tuple[dict[int, Callable[[], object]], int, Callable[[], object]]]:
        kinds = ((self._writers, select.POLLOUT), (self._readers, select.POLLIN))
        poll = select.poll()
        for fd in {*self._readers, *self._writers}:
            poll.register(fd, sum(event for table, event in kinds if fd in table))
        return [
            (table, fd, table[fd])
            for fd, events in poll.poll()
            for table, event in kinds
            if fd in table and events & (event | select.POLLERR | select.POLLHUP)
        ]
