#!python
"""Becomes the program that lies in the package. Importing that would take ten times as long."""

import os
import signal
import sys
from importlib.util import find_spec

package = find_spec("echofield")
assert package is not None and package.origin is not None
program = os.path.join(os.path.dirname(package.origin), "echofield")
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(program, [program, *sys.argv[1:]])
