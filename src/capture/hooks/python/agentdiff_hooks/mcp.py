"""Finds the MCP servers among this process's children, by the first message that is written to each.

A child's input is only looked at. Its output must pass through a thread from the start, since a reader that waits on a
pipe, as an event loop does, cannot be moved to another pipe later.
"""

from __future__ import annotations

import os
import sys

from .imports import on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    folder = os.environ.get("AGENTDIFF_MCP")
    if folder and os.name == "posix":
        on_import("subprocess", lambda subprocess: _patch(subprocess, folder))


def _patch(subprocess: Any, folder: str) -> None:
    execute = subprocess.Popen._execute_child
    code = execute.__code__
    names = code.co_varnames[1 : code.co_argcount]

    def execute_child(popen: Any, *values: Any, **keywords: Any) -> None:
        given = {**dict(zip(names, values)), **keywords}
        if given["c2pread"] == -1 or not _has_input_pipe(given):
            execute(popen, **given)
            return
        from . import mcp_link, mcp_relay

        settings = mcp_link.settings_in(folder)
        if not settings:
            execute(popen, **given)
            return
        launch = mcp_link.launch_of(given)
        # A recorded server need not be installed for a replay, so the relay is started in its place.
        if mcp_link.is_recorded(launch, settings):
            execute(popen, **{**given, **mcp_link.substitution_for(launch, settings, folder)})
            return
        execute(popen, **given)
        # `run` has all of its input at hand, so it is known already whether its child is a server.
        caller = sys._getframe(1).f_back
        if caller and caller.f_code is getattr(subprocess.run, "__code__", None):
            first = caller.f_locals["input"] or b""
            if not mcp_link.opens_mcp(first.encode(errors="replace") if isinstance(first, str) else first):
                return
        mcp_relay.watch(popen, launch, settings)

    subprocess.Popen._execute_child = execute_child


def _has_input_pipe(given: dict[str, Any]) -> bool:
    import stat

    # Before Python 3.11.1, asyncio gives a child one of a pair of sockets, and sets `stdin` to the other afterwards.
    is_from_asyncio = given["p2cread"] > 2 and sys._getframe(3).f_globals.get("__name__") == "asyncio.unix_events"
    return bool(given["p2cwrite"] != -1 or (is_from_asyncio and stat.S_ISSOCK(os.fstat(given["p2cread"]).st_mode)))
