"""Sends the connections of every HTTP client through the proxy, whether or not it obeys HTTPS_PROXY."""

from __future__ import annotations

from .imports import on_import
from .proxy import needs_tunnel, open_tunnel, proxy_address, tunnel_request
from .sockets import as_http_client
from .wrapping import wrap, wrap_on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wrapping import Function


def install() -> None:
    on_import("http.client", _mark_connections)
    wrap_on_import("httplib2", "proxy_info_from_url", _hide_proxy_from_httplib2)
    for core in ("httpcore", "httpcore2"):
        wrap_on_import(f"{core}._backends.sync", "SyncBackend.connect_tcp", as_http_client)
        for module, backend in (("auto", "AutoBackend"), ("anyio", "AnyIOBackend"), ("trio", "TrioBackend")):
            wrap_on_import(f"{core}._backends.{module}", f"{backend}.connect_tcp", _connect_httpcore)
    wrap_on_import("aiohttp.connector", "TCPConnector._resolve_host", _look_up_aiohttp)
    wrap_on_import("aiohttp.connector", "TCPConnector._wrap_create_connection", _connect_aiohttp)
    wrap_on_import("tornado.simple_httpclient", "SimpleAsyncHTTPClient.initialize", _set_up_tornado)


def _mark_connections(client: Any) -> None:
    """urllib3, httplib2, and the copies of them inside other packages, all connect in a subclass of this one class."""
    base = client.HTTPConnection

    def mark(connection_class: Any) -> None:
        if "connect" in vars(connection_class):
            wrap(connection_class, "connect", as_http_client)
        for subclass in connection_class.__subclasses__():
            mark(subclass)

    def on_subclass(subclass: Any, /, **options: Any) -> None:
        super(base, subclass).__init_subclass__(**options)
        mark(subclass)

    mark(base)
    base.__init_subclass__ = classmethod(on_subclass)


def _hide_proxy_from_httplib2(original: Function, *args: Any, **options: Any) -> Any:
    """Without PySocks, httplib2 raises an error when a variable names a proxy."""
    proxy = original(*args, **options)
    is_ours = (getattr(proxy, "proxy_host", None), getattr(proxy, "proxy_port", None)) == proxy_address()
    return None if is_ours else proxy


async def _connect_httpcore(original: Function, backend: Any, host: str, port: int, *args: Any, **options: Any) -> Any:
    if not needs_tunnel(host, port):
        return await original(backend, host, port, *args, **options)
    options.pop("local_address", None)
    stream = await original(backend, *proxy_address(), *args, **options)
    await stream.write(tunnel_request(host, port))
    return stream


async def _look_up_aiohttp(original: Function, connector: Any, host: str, port: int, *args: Any, **options: Any) -> Any:
    if not needs_tunnel(host, port):
        return await original(connector, host, port, *args, **options)
    return [{"hostname": host, "host": host, "port": port, "family": 0, "proto": 0, "flags": 0}]


async def _connect_aiohttp(original: Function, connector: Any, *args: Any, **options: Any) -> Any:
    url = getattr(options.get("req"), "url", None)
    if url is None or "sock" in options or not needs_tunnel(url.raw_host, url.port):
        return await original(connector, *args, **options)
    from asyncio import get_running_loop
    from socket import socket

    # The proxy is on this machine, so connecting to it does not hold up the event loop.
    sock = socket()
    try:
        open_tunnel(sock, url.raw_host, url.port)
    except OSError:
        sock.close()
        raise
    protocol_factory = args[0]
    connection: dict[str, Any] = {"sock": sock, **{name: options.get(name) for name in ("ssl", "server_hostname")}}
    # This method, which aiohttp has had since 3.10, turns a failure into one of aiohttp's own errors.
    if hasattr(connector, "_wrap_existing_connection"):
        context = {name: options[name] for name in ("req", "timeout", "client_error") if name in options}
        return await connector._wrap_existing_connection(protocol_factory, **connection, **context)
    return await get_running_loop().create_connection(protocol_factory, **connection)


def _set_up_tornado(original: Function, client: Any, *args: Any, **options: Any) -> None:
    """Only this client's `TCPClient` is changed, since the class also serves other protocols."""
    original(client, *args, **options)
    wrap(getattr(client, "tcp_client", None), "connect", _connect_tornado)


async def _connect_tornado(original: Function, host: str, port: int, **options: Any) -> Any:
    if not needs_tunnel(host, port):
        return await original(host, port, **options)
    stream = await original(*proxy_address(), max_buffer_size=options.get("max_buffer_size"))
    await stream.write(tunnel_request(host, port))
    tls = options.get("ssl_options")
    return stream if tls is None else await stream.start_tls(False, ssl_options=tls, server_hostname=host)
