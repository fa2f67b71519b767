"""The connection to the recorder for one MCP server. hooks/node/mcp-link.ts describes its frames and settings."""

from __future__ import annotations

import json
import os
import re
import struct
import threading
from typing import Any, Iterator

LAUNCH, AGENT, SERVER, END_OF_INPUT, EXIT = range(1, 6)
_HEAD = struct.Struct(">BI")

# Other protocols begin with `initialize` too, but only MCP's version is a date.
_OPENING = re.compile(rb'protocolVersion"\s*:\s*"\d{4}-|"method"\s*:\s*"(?:server\\?/discover|tools\\?/(?:list|call))"')
MAX_OPENING_BYTES = 65536


class Link:
    def __init__(self, settings: dict[str, Any], launch: dict[str, Any]) -> None:
        # The plain socket of the C module is out of reach of libraries that patch or forbid sockets.
        import _socket

        self._lock = threading.Lock()
        self._socket = _socket.socket()
        self._socket.settimeout(None)
        self._socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        self._socket.connect(("127.0.0.1", settings["port"]))
        sender = {"token": settings["token"], "pids": [os.getpid(), os.getppid()]}
        self.send(LAUNCH, json.dumps({**launch, **sender}).encode())

    def send(self, kind: int, data: bytes = b"") -> None:
        try:
            with self._lock:
                self._socket.sendall(_HEAD.pack(kind, len(data)) + data)
        except OSError:
            pass  # The recorder has closed, which `frames` reports by ending.

    def frames(self) -> Iterator[tuple[int, bytes]]:
        try:
            while True:
                kind, size = _HEAD.unpack(self._read(_HEAD.size))
                yield kind, self._read(size)
        except (OSError, EOFError):
            return

    def close(self) -> None:
        with self._lock:
            self._socket.close()

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            chunk = self._socket.recv(size - len(data))
            if not chunk:
                raise EOFError
            data += chunk
        return bytes(data)


def settings_in(folder: str) -> dict[str, Any] | None:
    """Returns nothing once the recorder has closed."""
    try:
        with open(os.path.join(folder, "relay.json"), encoding="utf-8") as file:
            return dict(json.load(file))
    except OSError:
        return None


def opens_mcp(data: bytes) -> bool | None:
    """Tells whether the first bytes for a child open an MCP session. It returns None if more of them must be seen."""
    line, end, _ = bytes(data[:MAX_OPENING_BYTES]).lstrip().partition(b"\n")
    if line and not re.match(rb"\[?\s*(?:\{|$)", line):
        return False
    if b'"jsonrpc"' in line and _OPENING.search(line):
        return True
    return False if end or len(data) >= MAX_OPENING_BYTES else None


def launch_of(given: dict[str, Any]) -> dict[str, Any]:
    """`given` holds the arguments of `Popen._execute_child`."""
    if isinstance(given["args"], (str, bytes, os.PathLike)):
        words = [given["args"]]
    else:
        # An iterator can be read only once.
        words = given["args"] = list(given["args"])
    words = ["/bin/sh", "-c", *words] if given["shell"] else words
    words = [given["executable"], *words[1:]] if given["executable"] else words
    pairs = (os.environ if given["env"] is None else given["env"]).items()
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in pairs}
    return {
        "command": [os.fsdecode(word) for word in words],
        "cwd": os.fsdecode(given["cwd"] or "."),
        "env": env,
        "variables": [name for name, value in env.items() if os.environ.get(name) != value],
    }


def is_recorded(launch: dict[str, Any], settings: dict[str, Any]) -> bool:
    command = launch["command"]
    return any(
        len(patterns) == len(command) and all(re.search(one, word, re.S) for one, word in zip(patterns, command))
        for patterns in settings["recorded"]
    )


def substitution_for(launch: dict[str, Any], settings: dict[str, Any], folder: str) -> dict[str, Any]:
    """Returns the arguments of `Popen._execute_child` that start the relay in the server's place."""
    env = dict(launch["env"])
    substitution = {"folder": folder, "variables": launch["variables"], "node_options": env.pop("NODE_OPTIONS", None)}
    env["AGENTDIFF_MCP_SUBSTITUTION"] = json.dumps(substitution)
    return {"args": [*settings["relay"], *launch["command"]], "executable": None, "shell": False, "env": env}
