"""The `agentdiff` fixture for pytest. The agentdiff CLI decides each assertion, and records and replays each test."""

from __future__ import annotations

import dataclasses
import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path
from typing import Any

import agentdiff_sdk
import pytest

__tracebackhide__ = True

UNSAFE_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|\n\r\t]|^\.|%(?=[\dA-F]{2})')
LONGEST_NAME_BYTES = 200
UPDATE_FLAG = "--update-trajectories"
FOLDER = "__trajectories__"
# In a container, pytest's root may be that of the file system.
HOLDS_NO_TESTS = re.compile(r"/(?:\.[^/]*|__\w+__|node_modules|\w+-packages)$|^/(?:proc|sys|dev|usr|var)$")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("agentdiff").addoption(
        UPDATE_FLAG, action="store_true", help="run the tests that use agentdiff live, and write their files anew"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    """A conftest.py may import the agent, so the cassettes are at work before it loads."""
    cassettes = _Cassettes.of(early_config, early_config.known_args_namespace.update_trajectories)
    with cassettes.stand_ins_for(early_config.rootpath):
        yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_cassette: agentdiff neither records nor replays this test")
    _Cassettes.of(config, config.getoption(UPDATE_FLAG))


@pytest.fixture
def agentdiff(request: pytest.FixtureRequest) -> Agentdiff:
    """Checks an agent's traces with `match_trajectory(trace)` and `expect(trace)`, and gives the test a cassette."""
    update = _Cassettes.of(request.config, request.config.getoption(UPDATE_FLAG)).update
    return Agentdiff(request.path, _name_of(request.node), update)


def _name_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[2].replace("::", ".")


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
    done = subprocess.run([*_cli_command(test_file), "assert"], input=text, capture_output=True, encoding="utf-8")
    if done.returncode == 1 and done.stdout:
        raise AssertionError(done.stdout.rstrip())
    if done.returncode:
        raise RuntimeError(f"agentdiff could not judge the trace.\n{done.stderr.rstrip()}")
    if done.stderr:
        warnings.warn(done.stderr.rstrip(), stacklevel=3)


class _Recorder:
    """The CLI, kept running. It answers each line of JSON with one."""

    def __init__(self, near: Path) -> None:
        self._stderr = tempfile.TemporaryFile()
        command = [*_cli_command(near), "record-tests"]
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


class _Cassettes:
    """A plug-in that has each test with the fixture recorded or replayed, together with its function's fixtures."""

    @classmethod
    def of(cls, config: pytest.Config, updates: bool) -> _Cassettes:
        cassettes: _Cassettes | None = config.pluginmanager.get_plugin("agentdiff-cassettes")
        if not cassettes:
            cassettes = cls(config.rootpath, updates)
            config.pluginmanager.register(cassettes, "agentdiff-cassettes")
            config.add_cleanup(cassettes._close)
        return cassettes

    def __init__(self, root: Path, updates: bool) -> None:
        is_in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
        self.update = "all" if updates else "none" if is_in_ci else "new"
        # Under `agentdiff record` or `check`, the traffic is that command's.
        is_inside = os.environ.get("AGENTDIFF_SDK_URL") or os.environ.get("AGENTDIFF_HOOKS")
        self._is_on = not is_inside and os.environ.get("AGENTDIFF_CASSETTES") != "off"
        self._root = root
        self._recorder: _Recorder | None = None
        self._hooks: Any = None
        self._stand_ins: dict[str, dict[str, str]] | None = None
        self._in_force: dict[str, str] = {}
        self._test: pytest.Item | None = None
        self._has_passed = self._is_reported = False
        agentdiff_sdk._Tests.are_running |= self._is_on

    @contextmanager
    def stand_ins_for(self, path: Path | None) -> Iterator[None]:
        """Sets the keys that the cassettes at or below a path need, so that a client can be built without real ones."""
        if self._stand_ins is None:
            self._stand_ins = self._find_stand_ins() if self._is_on else {}
        below = [values for file, values in self._stand_ins.items() if path in (Path(file), *Path(file).parents)]
        before = self._in_force
        self._put_in_force({name: value for values in below for name, value in values.items()})
        try:
            yield
        finally:
            self._put_in_force(before)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Iterator[None]:
        with self.stand_ins_for(collector.path):
            yield

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """The hooks must see the servers that the fixtures of earlier tests start."""
        first = next(filter(self._is_recorded, session.items), None)
        if first and not session.config.getoption("collectonly"):
            # The tests that need the CLI report what is wrong with it.
            with suppress(RuntimeError, OSError):
                self._load_hooks(first.path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        with self.stand_ins_for(item.path if self._is_recorded(item) else None):
            yield

    @pytest.fixture(autouse=True)
    def _agentdiff_cassette(self, request: pytest.FixtureRequest) -> Iterator[None]:
        """A plug-in's automatic fixture comes after those of wider scope, and before the others of the function."""
        item = request.node
        if not self._is_recorded(item):
            yield
            return
        self._load_hooks(item.path)
        test = {"file": str(item.path), "name": _name_of(item), "command": ["pytest", item.nodeid], "flag": UPDATE_FLAG}
        settings = _obey(self._ask(item.path, "begin", **test, **self._surroundings())).get("settings")
        self._lead_to(settings)
        self._test, self._has_passed, self._is_reported = item, False, False
        yield
        self._test = None
        self._lead_to(None)
        outcome = "passed" if self._has_passed else "failed"
        answer = self._ask(item.path, "end", outcome=outcome, env=dict(os.environ))
        if not self._is_reported:
            _obey(answer)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if item is not self._test or (report.when == "setup" and report.passed):
            return
        answer: dict[str, Any] = {}
        # If the recorder has ended, the test's teardown says so.
        with suppress(RuntimeError):
            answer = self._ask(item.path, "status")
        if "failure" in answer:
            # The error that the client raised for the refusal would only hide what differed.
            report.outcome, report.longrepr, self._is_reported = "failed", answer["failure"], True
            vars(report).pop("wasxfail", None)
        elif report.failed and "note" in answer:
            report.sections.append(("agentdiff", answer["note"]))
        self._has_passed = report.when == "call" and report.passed

    def _is_recorded(self, item: pytest.Item) -> bool:
        uses_fixture = "agentdiff" in getattr(item, "fixturenames", ())
        return self._is_on and uses_fixture and not item.get_closest_marker("no_cassette")

    def _find_stand_ins(self) -> dict[str, dict[str, str]]:
        files = _files_with_cassettes(self._root)
        with suppress(RuntimeError, OSError):
            if files:
                answer = self._ask(files[0], "stand-ins", files=[str(file) for file in files], **self._surroundings())
                return dict(answer.get("stand_ins", {}))
        return {}

    def _put_in_force(self, stand_ins: dict[str, str]) -> None:
        """A value that the tests' own code has set is left as it is."""
        for name, value in self._in_force.items():
            if os.environ.get(name) == value:
                del os.environ[name]
        self._in_force = {name: value for name, value in stand_ins.items() if not os.environ.get(name, "").strip()}
        os.environ.update(self._in_force)

    def _load_hooks(self, near: Path) -> None:
        if self._hooks:
            return
        sys.path.insert(0, self._ask(near, "hooks")["python_hooks"])
        try:
            self._hooks = importlib.import_module("agentdiff_hooks.attach")
        finally:
            del sys.path[0]
        self._hooks.install()

    def _lead_to(self, settings: dict[str, Any] | None) -> None:
        self._hooks.use(settings)
        agentdiff_sdk._Tests.url = settings["sdk_url"] if settings else None

    def _surroundings(self) -> dict[str, Any]:
        return {"cwd": str(self._root), "env": dict(os.environ), "update": self.update}

    def _ask(self, near: Path, ask: str, **details: Any) -> dict[str, Any]:
        self._recorder = self._recorder or _Recorder(near)
        return self._recorder.ask(ask, **details)

    def _close(self) -> None:
        if self._recorder:
            self._recorder.close()


def _obey(answer: dict[str, Any]) -> dict[str, Any]:
    if "failure" in answer:
        pytest.fail(answer["failure"], pytrace=False)
    for text in answer.get("warnings", ()):
        # A project may turn warnings into errors, and a test that went live has still passed.
        warnings.showwarning(UserWarning(text), UserWarning, "agentdiff", 0, line="")
    return answer


def _files_with_cassettes(root: Path) -> list[Path]:
    files: list[Path] = []
    for folder, inner, names in os.walk(root):
        if FOLDER in inner:
            files += [Path(folder, one.name) for one in Path(folder, FOLDER).glob("*.py") if any(one.glob("*.cassette.json"))]
        is_environment = "pyvenv.cfg" in names or "conda-meta" in inner
        inner[:] = [] if is_environment else [one for one in inner if not HOLDS_NO_TESTS.search(Path(folder, one).as_posix())]
    return files


def _cli_command(test_file: Path) -> list[str]:
    if chosen := os.environ.get("AGENTDIFF_BIN"):
        return shlex.split(chosen, posix=os.name != "nt")
    local = os.pathsep.join(str(folder / "node_modules" / ".bin") for folder in test_file.parents)
    if found := shutil.which("agentdiff", path=local) or shutil.which("agentdiff"):
        return [found]
    raise RuntimeError("The agentdiff CLI is not found. Install it with npm, or name its command in AGENTDIFF_BIN.")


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
