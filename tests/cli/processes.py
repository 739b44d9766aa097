"""Finding, awaiting and killing the program's processes."""

import os
import signal
import time
from pathlib import Path


def living(text):
    """The processes with `text` in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if str(text).encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def kill_all(process, text):
    """As a node's failure would: mpirun gives its ranks process groups of their own."""
    while pids := living(text):
        for pid in pids:
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                continue
    process.communicate(timeout=60)
