"""Adds the proxy's authority to the roots of every TLS client, since some bring their own and read no variable."""

from __future__ import annotations

from _thread import allocate_lock

from .settings import is_paused, setting
from .wrapping import wrap_on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wrapping import Function

# Roots must not be added to a context while another thread has begun a handshake with it.
_lock = allocate_lock()


def install() -> None:
    # truststore calls these too, and on macOS and Windows hands the context's roots to the system.
    wrap_on_import("ssl", "SSLContext.wrap_socket", _wrap_socket)
    wrap_on_import("ssl", "SSLContext.wrap_bio", _wrap_bio)


def _wrap_socket(original: Function, context: Any, sock: Any, server_side: bool = False, *args: Any, **options: Any) -> Any:
    if not server_side:
        _trust_proxy(context)
    return original(context, sock, server_side, *args, **options)


def _wrap_bio(
    original: Function, context: Any, incoming: Any, outgoing: Any, server_side: bool = False, *args: Any, **options: Any
) -> Any:
    if not server_side:
        _trust_proxy(context)
    return original(context, incoming, outgoing, server_side, *args, **options)


def _trust_proxy(context: Any) -> None:
    """This waits until a context is used, since some libraries load their default roots only into an empty one."""
    certificate_file = setting("certificate_file")
    with _lock:
        if is_paused() or getattr(context, "_trusts_agentdiff", False):
            return
        context._trusts_agentdiff = True
        try:
            context.load_verify_locations(certificate_file)
        except OSError:
            # The file is gone once the run has ended, which must not crash a process that lives on.
            pass
