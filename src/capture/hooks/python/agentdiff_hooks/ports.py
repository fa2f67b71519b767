"""Keeps the list of the agent's own servers. A replay must let their requests through, since they are part of the agent."""

from __future__ import annotations

from .settings import setting
from .wrapping import wrap_on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wrapping import Function

# The file lasts only as long as its recorder, and a process that is attached to has many.
_own_ports: set[int] = set()


def install() -> None:
    wrap_on_import("socket", "socket.listen", _listen)
    # uvloop listens without Python's help. An agent may also bind a port to find a free one for a program that it starts.
    wrap_on_import("socket", "socket.bind", _bind)


def is_agent_port(port: int) -> bool:
    if port in _own_ports:
        return True
    try:
        with open(setting("ports_file"), "rb") as file:
            return b"%d" % port in file.read().split()
    except OSError:
        return False


def _listen(original: Function, sock: Any, *args: Any) -> None:
    original(sock, *args)
    report(sock)


def _bind(original: Function, sock: Any, address: Any) -> None:
    original(sock, address)
    # urllib3 binds this address to test for IPv6, and may get a port that another's server has in IPv4.
    if address != ("::1", 0):
        report(sock)


def report(sock: Any) -> None:
    from socket import AF_INET, AF_INET6, SOCK_STREAM

    if sock.family not in (AF_INET, AF_INET6) or sock.type != SOCK_STREAM:
        return
    try:
        _own_ports.add(sock.getsockname()[1])
        with open(setting("ports_file"), "ab") as file:
            file.write(b"%d\n" % sock.getsockname()[1])
    except OSError:
        # The file is gone once the run has ended, which must not crash a process that lives on.
        pass
