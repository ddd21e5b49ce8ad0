"""`python -m smemfix` is the command `smemfix`, wherever pip has put that."""

import os
import signal
import sys

from ._installation import program

# Python ignores these, and a program would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(program(), [program(), *sys.argv[1:]])
