"""Importing what a run needs, which is most of the wait before its first agent starts."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def no_collecting() -> Iterator[None]:
    """Modules live until the exit, so the collector need not walk them, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def aiohttp_meanwhile() -> Iterator[None]:
    """It reads the system's certificates as it loads, which another core can do.

    The block must not import it too, or the two threads could wait for each other.
    """
    thread = threading.Thread(target=import_module, args=["aiohttp"])
    thread.start()
    try:
        yield
    finally:
        thread.join()
