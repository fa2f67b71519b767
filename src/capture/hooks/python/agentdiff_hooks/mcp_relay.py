"""Passes on a child's output, and hands both of its pipes to the recorder if its first message is MCP's."""

from __future__ import annotations

import _thread
import errno
import os
import select
import signal
import threading
import time
import weakref
from contextlib import suppress
from types import BuiltinFunctionType
from typing import Any, Callable

from .mcp_link import AGENT, END_OF_INPUT, EXIT, MAX_OPENING_BYTES, SERVER, Link, opens_mcp

# A child's exit and the end of its output come close together, unless a process that it started holds the pipe.
_EXIT_GAP_SECONDS = 0.2
_CHUNK_BYTES = 65536

_os_write = os.write
# These children are MCP servers, or may yet prove to be.
_watched: list[_Child] = []
# A forked process must close these, or the other end of each pipe would never see it end.
_own_fds: set[int] = set()


def watch(popen: Any, launch: dict[str, Any], settings: dict[str, Any]) -> None:
    # Under gevent a thread is a coroutine, which a blocking read would keep from ever yielding.
    if hasattr(select, "poll") and isinstance(_thread.start_new_thread, BuiltinFunctionType):
        _Child(popen, launch, settings)


class _Child:
    def __init__(self, popen: Any, launch: dict[str, Any], settings: dict[str, Any]) -> None:
        # A Popen that the agent drops must still be collected, since that closes its pipes.
        self._popen = weakref.ref(popen)
        self._pid, self._launch, self._settings = popen.pid, launch, settings
        self._started = time.monotonic()
        self._written = b""
        self._link: Link | None = None
        self._input: Any = None
        self._fd = -1
        self._status: int | None = None
        self._output_ended = threading.Event()

        agent_end, self._to_agent = os.pipe()
        self._from_child = os.dup(popen.stdout.fileno())
        os.dup2(agent_end, popen.stdout.fileno(), inheritable=False)
        os.close(agent_end)
        _own_fds.update((self._to_agent, self._from_child))
        _watched.append(self)
        os.write = _write
        self.input_fd()
        popen._handle_exitstatus = self._handle_exit_status
        _start_thread(self._pass_output)

    def input_fd(self) -> int | None:
        """Returns the agent's end of the child's input. From then on, writes through its file are seen too."""
        if not self._input:
            stdin = getattr(self._popen(), "stdin", None)
            if not stdin:
                return None
            buffered = getattr(stdin, "buffer", stdin)
            raw = getattr(buffered, "raw", buffered)
            self._input, self._fd = weakref.ref(raw), -1 if raw.closed else raw.fileno()
            raw.write, raw.close = self._write_to_file, self._close_file
        raw = self._input()
        return None if raw is None or raw.closed else self._fd

    def takes(self, data: Any) -> bool:
        """Tells whether these bytes have gone to the recorder, and so are not to be written to the child."""
        if self._link and self._output_ended.is_set():
            # In a replay the real server may still be running, and must get nothing.
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))
        if self._link:
            self._link.send(AGENT, bytes(data))
            return True
        is_mcp = opens_mcp(self._written + bytes(data[:MAX_OPENING_BYTES]))
        if is_mcp is None:
            self._written += bytes(data)
            return False
        if not is_mcp or self._output_ended.is_set():
            self._stop_watching()
            return False
        age = 1000 * (time.monotonic() - self._started)
        running = {"pid": self._pid, "age_ms": age, "bytes_written": len(self._written)}
        link = Link(self._settings, {**self._launch, "cwd": os.path.abspath(self._launch["cwd"]), "running": running})
        to_child = os.dup(self._fd)
        _own_fds.add(to_child)
        self._link = link
        link.send(AGENT, self._written + bytes(data))
        _start_thread(lambda: self._obey_recorder(link, to_child))
        return True

    def _write_to_file(self, data: Any) -> int | None:
        raw = self._input()
        if not (raw and raw.closed) and self.takes(data):
            return len(data)
        # The garbage collector clears a weak reference before it flushes and closes the file.
        return _os_write(self._fd, data) if raw is None else type(raw).write(raw, data)

    def _close_file(self) -> None:
        if self._link:
            self._link.send(END_OF_INPUT)
        self._stop_watching()
        raw = self._input()
        if raw is not None:
            type(raw).close(raw)
        elif self._fd != -1:
            fd, self._fd = self._fd, -1
            os.close(fd)

    def _stop_watching(self) -> None:
        with suppress(ValueError):
            _watched.remove(self)
        raw = self._input and self._input()
        for name in ("write", "close") if raw is not None else ():
            vars(raw).pop(name, None)

    def _handle_exit_status(self, status: int, *rest: Any, **keywords: Any) -> None:
        """Once `wait` or `poll` has told of the exit, all of the child's output must be there to read."""
        self._status = status
        self._output_ended.wait(_EXIT_GAP_SECONDS)
        popen = self._popen()
        if popen is not None:
            type(popen)._handle_exitstatus(popen, status, *rest, **keywords)

    def _pass_output(self) -> None:
        poll = select.poll()
        poll.register(self._from_child, select.POLLIN)
        # No event is asked for, so this end reports only that the agent has closed the other.
        poll.register(self._to_agent, 0)
        with suppress(OSError):
            while all(fd == self._from_child for fd, _ in poll.poll()):
                chunk = os.read(self._from_child, _CHUNK_BYTES)
                if not chunk:
                    break
                if self._link:
                    self._link.send(SERVER, chunk)
                else:
                    _write_all(self._to_agent, chunk)
        _close(self._from_child)
        if self._link:
            self._link.send(EXIT, self._exit_status().encode())
        else:
            self._end_output()

    def _end_output(self) -> None:
        self._output_ended.set()
        _close(self._to_agent)
        if not self._link:
            self._stop_watching()

    def _exit_status(self) -> str:
        """Returns the exit code or the signal's name, and leaves the child for the agent to wait for."""
        deadline = time.monotonic() + _EXIT_GAP_SECONDS
        code = None
        while code is None and time.monotonic() < deadline:
            time.sleep(0.001)
            code = getattr(self._popen(), "returncode", None)
            if self._status is not None:
                code = -os.WTERMSIG(self._status) if os.WIFSIGNALED(self._status) else os.WEXITSTATUS(self._status)
            with suppress(OSError, AttributeError):
                ended = os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOWAIT | os.WNOHANG)
                if ended:
                    code = ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
        return next((one.name for one in signal.Signals if -one == code), str(1 if code is None else code))

    def _obey_recorder(self, link: Link, to_child: int) -> None:
        # Each pipe has a thread of its own, since either side may read only once it has finished writing.
        from queue import SimpleQueue

        pending: SimpleQueue[bytes] = SimpleQueue()

        def pass_input() -> None:
            with suppress(OSError):
                for data in iter(pending.get, b""):
                    _write_all(to_child, data)
            _close(to_child)

        _start_thread(pass_input)
        for kind, data in link.frames():
            if kind == EXIT:
                break
            if kind == AGENT:
                with suppress(OSError):
                    _write_all(self._to_agent, data)
            elif kind == END_OF_INPUT or (kind == SERVER and data):
                pending.put(data)
        pending.put(b"")
        link.close()
        self._end_output()


def _write(fd: int, data: Any, /) -> int:
    """Takes the place of `os.write`, through which asyncio and `communicate` write."""
    for child in tuple(_watched):
        if child.input_fd() == fd and child.takes(data):
            return len(data)
    return _os_write(fd, data)


def _write_all(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[_os_write(fd, rest) :]
        except BlockingIOError:
            poll = select.poll()
            poll.register(fd, select.POLLOUT)
            poll.poll()


def _start_thread(work: Callable[[], None]) -> None:
    """The thread is unknown to `threading`, so the agent neither lists it nor waits for it."""

    def run() -> None:
        # A write to a closed pipe must not end the process, even if the agent has restored SIGPIPE's default.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        work()

    _thread.start_new_thread(run, ())


def _close(fd: int) -> None:
    if fd in _own_fds:
        _own_fds.remove(fd)
        os.close(fd)


def _forget_children() -> None:
    _watched.clear()
    for fd in tuple(_own_fds):
        _close(fd)


os.register_at_fork(after_in_child=_forget_children)
