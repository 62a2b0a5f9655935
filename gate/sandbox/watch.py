"""A request to freeze a command at each of its writes. `inside/watch.py` has the protocol."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Watch:
    port: int
    """One of the cell's ports, on which the gate is told of each change."""
    folders: tuple[str, ...]
    """As the cell's processes see them."""
