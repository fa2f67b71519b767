"""Reaches what no variable does in a Python agent. Each library is patched only once the agent imports it."""

import os


def install() -> None:
    if not os.environ.get("AGENTDIFF_HOOKS"):
        return
    from . import mcp

    mcp.install()
