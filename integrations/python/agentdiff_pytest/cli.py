"""Finds the agentdiff CLI, and talks to its recorder."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

__tracebackhide__ = True

# The CLI keeps a test's baselines and cassette in this folder, beside the test.
FOLDER = "__trajectories__"


def cli_command(test_file: Path) -> list[str]:
    if chosen := os.environ.get("AGENTDIFF_BIN"):
        return shlex.split(chosen, posix=os.name != "nt")
    local = os.pathsep.join(str(folder / "node_modules" / ".bin") for folder in test_file.parents)
    if found := shutil.which("agentdiff", path=local) or shutil.which("agentdiff"):
        return [found]
    raise RuntimeError("The agentdiff CLI is not found. Install it with npm, or name its command in AGENTDIFF_BIN.")


class Recorder:
    """The CLI, kept running. It answers each line of JSON with one."""

    def __init__(self, near: Path) -> None:
        self._stderr = tempfile.TemporaryFile()
        command = [*cli_command(near), "record-tests"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr)

    def ask(self, ask: str, **details: Any) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.write(json.dumps({"ask": ask, **details}).encode() + b"\n")
            self._process.stdin.flush()
        if line := self._process.stdout.readline():
            return dict(json.loads(line))
        self._process.wait()
        self._stderr.seek(0)
        words = self._stderr.read().decode(errors="replace").rstrip()
        raise RuntimeError(f"agentdiff's recorder has ended. The CLI must be as new as agentdiff-sdk.\n{words}")

    def close(self) -> None:
        # A process that a test has forked may hold the pipe open.
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=5)
        self._process.kill()
        self._stderr.close()
