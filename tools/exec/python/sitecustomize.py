"""Starts the watchers in a Python under `smemfix exec` or `run`, and then leaves no trace.

Any Python may run this file, so it keeps to what the oldest understands.
"""

import os
import sys

folder = os.path.dirname(__file__)
if sys.hexversion >= 0x03090000:
    import smemfix_watchers

    smemfix_watchers.install()

sys.path[:] = [each for each in sys.path if os.path.abspath(each) != os.path.abspath(folder)]
others = os.environ.pop("PYTHONPATH", "").partition(os.pathsep)[2]
if others:
    os.environ["PYTHONPATH"] = others

# The one that this file hides. Python itself passes over the ImportError if there is none.
this_module = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
