"""Run a command with CHAOSLINE_MODEL_UPSTREAM set to a scripted model, so that it needs no key."""

import os
import subprocess
import sys

from gate.api.demo.policy import refund_model
from gate.proxy.model.price_list import SCRIPTED_MODEL
from gate.proxy.model.scripted.server import scripted_model


def main(command: list[str]) -> int:
    if not command:
        print("Give a command, as in: chaosline run -- python fixed.py", file=sys.stderr)
        return 2
    with scripted_model(refund_model, name=SCRIPTED_MODEL) as model:
        try:
            return subprocess.call(
                command, env=os.environ | {"CHAOSLINE_MODEL_UPSTREAM": model.url}
            )
        except OSError as error:
            print(f"Cannot run {command[0]}: {error.strerror}.", file=sys.stderr)
            return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
