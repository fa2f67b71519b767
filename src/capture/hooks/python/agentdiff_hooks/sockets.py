"""Leads a socket to the proxy while a blocking HTTP client is connecting. Others, such as a database's, are left alone."""

from __future__ import annotations

from contextvars import ContextVar

from .proxy import needs_tunnel, open_tunnel
from .wrapping import wrap_on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wrapping import Function

_is_http_connecting = ContextVar("is_http_connecting", default=False)


def install() -> None:
    wrap_on_import("socket", "getaddrinfo", _look_up)
    wrap_on_import("socket", "socket.connect", _connect)


def as_http_client(original: Function, *args: Any, **options: Any) -> Any:
    """Goes around a function with which a client connects, whatever its arguments are."""
    token = _is_http_connecting.set(True)
    try:
        return original(*args, **options)
    finally:
        _is_http_connecting.reset(token)


def _look_up(original: Function, host: Any, port: Any, *args: Any, **options: Any) -> Any:
    """The name is kept for the proxy to look up, since a replay may have no network."""
    if not (_is_http_connecting.get() and needs_tunnel(host, port)):
        return original(host, port, *args, **options)
    from socket import AF_INET, IPPROTO_TCP, SOCK_STREAM

    return [(AF_INET, SOCK_STREAM, IPPROTO_TCP, "", (host, int(port)))]


def _connect(original: Function, sock: Any, address: Any) -> None:
    if _is_http_connecting.get() and _is_tcp_over_ipv4(sock) and needs_tunnel(*address):
        open_tunnel(sock, *address)
    else:
        original(sock, address)


def _is_tcp_over_ipv4(sock: Any) -> bool:
    from socket import AF_INET, SOCK_STREAM

    return (sock.family, sock.type) == (AF_INET, SOCK_STREAM)
