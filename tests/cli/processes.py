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


class Gate:
    """Holds the program's processes where they rename a file, by way of gate.cpp."""

    def __init__(self, library, path):
        self.library, self.path, self.mark = library, path, path.with_suffix(".reached")

    def closed(self, when, name):
        """The wrapper that holds them BEFORE or AFTER a rename to a path with `name` in it."""
        self.path.touch()
        self.mark.unlink(missing_ok=True)
        return [
            "env",
            "--default-signal",  # Shells start background jobs with SIGINT ignored.
            f"LD_PRELOAD={self.library}",
            f"GATE={self.path}",
            f"GATE_{when}={name}",
            "SLURM_CPUS_ON_NODE=2",  # Each process gets as far as its own first rename.
        ]

    def wait(self):
        wait_for(self.mark.exists)

    def open(self):
        self.path.unlink(missing_ok=True)
