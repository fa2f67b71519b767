"""What a test can assert about a trace."""

from __future__ import annotations

import dataclasses
import json
import re
import subprocess
import warnings
from enum import Enum
from pathlib import Path
from typing import Any

from .cli import FOLDER, cli_command

__tracebackhide__ = True

UNSAFE_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|\n\r\t]|^\.|%(?=[\dA-F]{2})')
LONGEST_NAME_BYTES = 200


class Agentdiff:
    def __init__(self, test_file: Path, test_name: str, update: str) -> None:
        self._test_file, self._test_name, self._update = test_file, test_name, update
        self._matches = 0

    def match_trajectory(self, trace: Any, settings: dict[str, Any] | None = None) -> None:
        """Compares a trace of any known format, or a list of them, with this test's baseline."""
        self._matches += 1
        name = self._test_name + (f" #{self._matches}" if self._matches > 1 else "")
        stem = UNSAFE_IN_FILE_NAMES.sub(lambda mark: f"%{ord(mark[0]):02X}", name)
        if len(stem.encode()) > LONGEST_NAME_BYTES:
            raise ValueError("The test's name is too long to name its baseline. Shorten it, or give it an id.")
        path = self._test_file.parent / FOLDER / self._test_file.name / f"{stem}.envelope.json"
        _run_assertion(self._test_file, trace, settings, assertion="matches", path=str(path), update=self._update)

    def expect(self, trace: Any, settings: dict[str, Any] | None = None) -> TraceExpectation:
        return TraceExpectation(self._test_file, trace, settings)


@dataclasses.dataclass
class TraceExpectation:
    """Each method fails the test unless it holds for the trace, or for every trace in a list."""

    _test_file: Path
    _trace: Any
    _settings: dict[str, Any] | None

    def succeeded(self) -> TraceExpectation:
        return self._assert("succeeded", None)

    def called_tool(self, name: str, /, **arguments: Any) -> TraceExpectation:
        return self._assert("meets", {"tool_calls": [{"tool": name, "params_contain": arguments}]})

    def never_called(self, name: str) -> TraceExpectation:
        return self._assert("meets", {"forbidden_tools": [name]})

    def output_contains(self, text: str) -> TraceExpectation:
        return self._assert("meets", {"output_contains": text})

    def cost_below(self, dollars: float) -> TraceExpectation:
        return self._assert("costBelow", dollars)

    def latency_below(self, milliseconds: float) -> TraceExpectation:
        return self._assert("latencyBelow", milliseconds)

    def _assert(self, assertion: str, argument: Any) -> TraceExpectation:
        _run_assertion(self._test_file, self._trace, self._settings, assertion=assertion, argument=argument)
        return self


def _run_assertion(test_file: Path, trace: Any, settings: dict[str, Any] | None, **request: Any) -> None:
    text = json.dumps({"trace": trace, "settings": settings or {}, **request}, default=_to_json_value)
    done = subprocess.run([*cli_command(test_file), "assert"], input=text, capture_output=True, encoding="utf-8")
    if done.returncode == 1 and done.stdout:
        raise AssertionError(done.stdout.rstrip())
    if done.returncode:
        raise RuntimeError(f"agentdiff could not judge the trace.\n{done.stderr.rstrip()}")
    if done.stderr:
        warnings.warn(done.stderr.rstrip(), stacklevel=3)


def _to_json_value(value: Any) -> Any:
    cls = type(value)
    if isinstance(value, Enum):
        return value.value
    if hasattr(cls, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(cls, "to_input_list"):  # OpenAI Agents SDK
        return value.to_input_list()
    if hasattr(cls, "all_messages_json"):  # Pydantic AI
        return json.loads(value.all_messages_json())
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return sorted(value, key=str) if isinstance(value, (set, frozenset)) else str(value)
