"""Reaches what no variable does in a Python agent. Each library is patched only once the agent imports it."""

import os

from . import env_files, http_clients, mcp, ports, sockets, trust


def install() -> None:
    if not os.environ.get("AGENTDIFF_HOOKS"):
        return
    for hook in (sockets, http_clients, trust, ports, env_files, mcp):
        hook.install()
