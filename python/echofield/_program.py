"""The `echofield` command, which is a program beside this file."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from ._core import InputError

PROGRAM = Path(__file__).with_name("echofield")
BAD_INPUT = 2
# A script that a launcher has started is on its own here, whatever its other copies do.
OF_LAUNCHERS = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


def run(*arguments: str) -> list[str]:
    """Passes its progress on to standard error, raises its error, and returns its warnings."""
    warnings: list[str] = []
    failure: list[str] = []
    with subprocess.Popen(
        [PROGRAM, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env={name: value for name, value in os.environ.items() if name not in OF_LAUNCHERS},
    ) as process:
        try:
            for line in process.stderr or ():
                if failure or line.startswith("echofield: "):
                    failure.append(line.removeprefix("echofield: "))
                elif line.startswith("warning: "):
                    warnings.append(line.removeprefix("warning: ").rstrip())
                elif not line.startswith("device: "):
                    sys.stderr.write(line)
        except BaseException:
            process.send_signal(signal.SIGINT)
            raise
    if process.returncode != 0:
        message = "".join(failure).strip() or f"echofield ended with status {process.returncode}"
        raise (InputError if process.returncode == BAD_INPUT else RuntimeError)(message)
    return warnings
