"""The Action's entry point: `python -m gate.github`."""

import os
import signal
import sys

from gate.github.inputs import RUNNER_SECRETS
from gate.github.main import main

if __name__ == "__main__":
    env = dict(os.environ)
    # Nothing that reads the environment later can then hand these to an agent or a build.
    for name in RUNNER_SECRETS:
        os.environ.pop(name, None)
    # A container's first process gets no signal that it has not asked for.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    sys.exit(main(env))
