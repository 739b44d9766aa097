"""The `echofield` command. It stands apart from the package, which is slow to import."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "echofield", "echofield")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
