"""Reaches what no variable does in a Python agent. Each library is patched only once the agent imports it."""

import os

from . import env_files, http_clients, ports, sockets, trust


def install() -> None:
    if not os.environ.get("AGENTDIFF_HOOKS"):
        return
    for hook in (sockets, http_clients, trust, ports, env_files):
        hook.install()
