"""Puts the hooks into a process that runs already, such as pytest. They lead to a proxy only during a run."""

from __future__ import annotations

import gc
import os
import socket
from typing import TYPE_CHECKING, Any

from . import http_clients, ports, settings, sockets, trust
from .wrapping import wrap_on_import

if TYPE_CHECKING:
    from .wrapping import Function

# A connection that a client keeps for later would still lead the old way, so it serves only the period that it began in.
_period = 0


def install() -> None:
    if settings.is_paused():
        return
    settings.change(is_paused=True, ports_file=os.devnull)
    for hook in (sockets, http_clients, trust, ports):
        hook.install()
    for thing in gc.get_objects():
        if issubclass(type(thing), socket.socket) and _is_server(thing):
            ports.report(thing)
    for core in ("httpcore", "httpcore2"):
        for folder, prefix in (("_sync", ""), ("_async", "Async")):
            for module, name in (("http11", "HTTP11Connection"), ("http2", "HTTP2Connection")):
                wrap_on_import(f"{core}.{folder}.{module}", f"{prefix}{name}.__init__", _stamp)
                wrap_on_import(f"{core}.{folder}.{module}", f"{prefix}{name}.has_expired", _has_expired)
    wrap_on_import("urllib3.connectionpool", "HTTPConnectionPool._get_conn", _take_from_urllib3)
    wrap_on_import("aiohttp.client_proto", "ResponseHandler.__init__", _stamp)
    wrap_on_import("aiohttp.connector", "BaseConnector._get", _take_from_aiohttp)


def use(given: dict[str, Any] | None) -> None:
    """Leads new requests to the proxy of these settings, or to their servers again."""
    global _period
    _period += 1
    settings.change(**(given or {}), is_paused=given is None)


def _is_server(sock: socket.socket) -> bool:
    try:
        sock.getpeername()
    except OSError:
        return sock.fileno() != -1
    return False


def _stamp(original: Function, connection: Any, *args: Any, **options: Any) -> None:
    original(connection, *args, **options)
    connection._agentdiff_period = _period


def _is_old(connection: Any) -> bool:
    return bool(getattr(connection, "_agentdiff_period", 0) != _period)


def _has_expired(original: Function, connection: Any) -> bool:
    return bool(original(connection) or (_is_old(connection) and connection.is_idle()))


def _take_from_urllib3(original: Function, *args: Any, **options: Any) -> Any:
    connection = original(*args, **options)
    if _is_old(connection):
        # It connects again when it is used.
        connection.close()
        connection._agentdiff_period = _period
    return connection


def _take_from_aiohttp(original: Function, connector: Any, key: Any, *args: Any, **options: Any) -> Any:
    for protocol, _ in getattr(connector, "_conns", {}).get(key, ()):
        if _is_old(protocol):
            protocol.close()
    return original(connector, key, *args, **options)
