"""Gives each test that uses the fixture its cassette."""

from __future__ import annotations

import importlib
import os
import re
import sys
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import agentdiff_sdk
import pytest

from .cli import FOLDER, Recorder

__tracebackhide__ = True

UPDATE_FLAG = "--update-trajectories"
# In a container, pytest's root may be that of the file system.
HOLDS_NO_TESTS = re.compile(r"/(?:\.[^/]*|__\w+__|node_modules|\w+-packages)$|^/(?:proc|sys|dev|usr|var)$")


def name_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[2].replace("::", ".")


class Cassettes:
    """A plug-in that has each test with the fixture recorded or replayed, together with its function's fixtures."""

    @classmethod
    def of(cls, config: pytest.Config, updates: bool) -> Cassettes:
        cassettes: Cassettes | None = config.pluginmanager.get_plugin("agentdiff-cassettes")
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
        self._recorder: Recorder | None = None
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
        test = {"file": str(item.path), "name": name_of(item), "command": ["pytest", item.nodeid], "flag": UPDATE_FLAG}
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
        self._recorder = self._recorder or Recorder(near)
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
