"""Says which connections go through the proxy, and asks it for a tunnel."""

from __future__ import annotations

from .ports import is_agent_port
from .settings import is_paused, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket
    from typing import Any


def proxy_address() -> tuple[str, int]:
    return "127.0.0.1", setting("proxy_port")


def needs_tunnel(host: Any, port: Any) -> bool:
    if is_paused() or not isinstance(host, str) or not host or not str(port).isdigit():
        return False
    if _is_loopback(host.lower()) and (int(port) == setting("proxy_port") or is_agent_port(int(port))):
        return False
    if _is_loopback(host.lower()) and _is_closed_and_not_replayed(host, int(port)):
        return False
    return host not in setting("direct") and f"{host}:{port}" not in setting("direct")


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1", "0.0.0.0") or (host.startswith("127.") and host.replace(".", "").isdigit())


def _is_closed_and_not_replayed(host: str, port: int) -> bool:
    """A test may wait for its server by catching the error of a refused connection, which a tunnel cannot give."""
    replayed = setting("replayed_ports")
    if replayed is None or port in replayed:
        return False
    from _socket import SOCK_STREAM, getaddrinfo
    from _socket import socket as plain

    for family, kind, protocol, _, address in getaddrinfo(host, port, 0, SOCK_STREAM):
        try:
            probe = plain(family, kind, protocol)
        except OSError:
            continue
        try:
            if probe.connect_ex(address) == 0:
                return False
        finally:
            probe.close()
    return True


def tunnel_request(host: str, port: int) -> bytes:
    """The proxy sends no reply to this, so the client can go on as if it had reached the server."""
    name = f"[{host}]" if ":" in host else host if host.isascii() else host.encode("idna").decode()
    return f"CONNECT {name}:{port} HTTP/1.1\r\nhost: {name}:{port}\r\nagentdiff-no-reply: 1\r\n\r\n".encode()


def open_tunnel(sock: socket, host: str, port: int) -> None:
    # The methods of the base class are neither wrapped by us nor, on a TLS socket, encrypted.
    from _socket import IPPROTO_TCP, TCP_NODELAY
    from _socket import socket as plain

    # Otherwise the client's first bytes would wait until the proxy has acknowledged ours.
    plain.setsockopt(sock, IPPROTO_TCP, TCP_NODELAY, 1)
    plain.connect(sock, proxy_address())
    plain.sendall(sock, tunnel_request(host, port))
