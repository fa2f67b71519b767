"""Python loads this as each process of the agent starts, so it must load fast and print nothing."""

import os
import sys

import agentdiff_hooks

agentdiff_hooks.install()

# This file hides any other of its name, such as the user's or the system's, so that one is loaded in its place.
_own_module = sys.modules.pop(__name__)
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != os.path.dirname(os.path.abspath(__file__))]
try:
    __import__(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _own_module)
