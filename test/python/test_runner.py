from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

import pytest

RUNNER = Path(__file__).resolve().parents[2] / "src/capture/drivers/runners/run_function.py"


class Run(NamedTuple):
    status: int
    outcome: dict[str, Any]
    stderr: str


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def write(name: str, source: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(dedent(source), "utf-8")


def run(target: str = "agent:run", text: str = "", runner: Path = RUNNER) -> Run:
    command = [sys.executable, str(runner), target, "result.json"]
    process = subprocess.run(command, env={**os.environ, "AGENTDIFF_INPUT": text}, capture_output=True, text=True)
    outcome = json.loads(Path("result.json").read_text("utf-8"), parse_constant=pytest.fail)
    return Run(process.returncode, outcome, process.stderr)


def result_of(target: str = "agent:run", text: str = "", runner: Path = RUNNER) -> Any:
    status, outcome, stderr = run(target, text, runner)
    assert status == 0, (outcome, stderr)
    return outcome["result"]


@pytest.mark.parametrize(
    ("parameters", "text", "received"),
    [
        ("", "", {}),
        ("task='default'", "", {"task": "default"}),
        ("task", "Rembourse à Zoë", {"task": "Rembourse à Zoë"}),
        ("task", "42", {"task": "42"}),
        ("task", '"quoted"', {"task": '"quoted"'}),
        ("task", "{broken", {"task": "{broken"}),
        ("task", "[1]", {"task": [1]}),
        ("task, *, limit", '{"task": "a", "limit": 2}', {"task": "a", "limit": 2}),
        ("**options", '{"a": 1}', {"options": {"a": 1}}),
        ("state", '{"messages": []}', {"state": {"messages": []}}),
        ("state, **options", '{"messages": []}', {"state": {"messages": []}, "options": {}}),
    ],
)
def test_input(parameters: str, text: str, received: dict[str, Any]) -> None:
    write("agent.py", f"def run({parameters}): return locals()")
    assert result_of(text=text) == received


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("async def run(): return 1", 1),
        ("async def inner(): return 1\ndef run(): return inner()", 1),
        ("def run(): yield 'a'; yield 'b'", "ab"),
        ("def run(): yield 'a'; yield 1", ["a", 1]),
        ("def run(): yield from ()", []),
        ("async def run(): yield 'a'; yield 'b'", "ab"),
        ("async def inner(): yield 1\nasync def run(): return inner()", [1]),
        ("import asyncio\ndef run(): yield asyncio.run(asyncio.sleep(0, 1))", [1]),
        ("import os\ndef run(): os.mkdir('away'); os.chdir('away')", None),
        ("import argparse\nargparse.ArgumentParser().parse_args()\ndef run(): return 1", 1),
    ],
)
def test_kinds_of_function(source: str, result: Any) -> None:
    write("agent.py", source)
    assert result_of() == result


def test_targets() -> None:
    write("shared.py", "FROM_ROOT = 1")
    write("scripts/sibling.py", "BESIDE = 2")
    write("scripts/my-agent.py", "import shared, sibling\nrun = lambda: shared.FROM_ROOT + sibling.BESIDE")
    write("scripts/token.py", "run = lambda: 'mine'")
    write("src/shop/__init__.py", "NAME = 'shop'")
    write("src/shop/shop.py", "from . import NAME\nclass Agent:\n  def run(self): return NAME\nagent = Agent()")
    assert result_of("scripts/my-agent.py:run") == 3
    assert result_of("scripts/token.py:run") == "mine"
    assert result_of("src/shop/shop.py:agent.run") == "shop"
    assert result_of("src.shop.shop:agent.run") == "shop"


def test_the_runners_folder_shadows_nothing() -> None:
    write("runners/json.py", "raise SystemExit('shadowed')")
    write("runners/neighbour.py", "")
    write("agent.py", "import importlib.util\ndef run(): return importlib.util.find_spec('neighbour')")
    assert result_of(runner=Path(shutil.copy(RUNNER, "runners"))) is None


@pytest.mark.parametrize(
    ("body", "error"),
    [("raise ValueError('no')", "ValueError: no"), ("raise TypeError", "TypeError"), ("exit(0)", "SystemExit: 0")],
)
def test_a_function_that_raises(body: str, error: str) -> None:
    write("agent.py", f"def run(): {body}")
    status, outcome, stderr = run()
    assert (status, outcome["error"]) == (1, error)
    assert "Traceback" in stderr and "agent.py" in stderr


@pytest.mark.parametrize(
    ("source", "target", "text", "message"),
    [
        ("", "agent", "", "module:function"),
        ("", "absent.inner:run", "", "There is no module absent.inner"),
        ("", "absent.py:run", "", "There is no file absent.py"),
        ("import absent", "agent:run", "", "install it for"),
        ("def run(:", "agent.py:run", "", "SyntaxError"),
        ("raise SystemExit(0)", "agent:run", "", "__main__"),
        ("", "agent:run", "", 'agent has no attribute "run"'),
        ("run = 1", "agent:run", "", "cannot be called"),
        ("class Graph: invoke = print\nrun = Graph()", "agent:run", "", "agent:run.invoke"),
        ("def run(task): ...", "agent:run", "", "No input was given"),
        ("def run(): ...", "agent:run", "hello", "leave out --input"),
        ("def run(a, b): ...", "agent:run", '{"b": 1}', "'a'"),
    ],
)
def test_unusable(source: str, target: str, text: str, message: str) -> None:
    write("agent.py", source)
    status, outcome, _ = run(target, text)
    assert status == 2
    assert message in outcome["unusable"] and "\n" not in outcome["unusable"]


def test_values_become_json() -> None:
    write(
        "agent.py",
        """
        import dataclasses, datetime, decimal, enum, typing, pydantic

        class Method(enum.Enum):
            CARD = "card"

        @dataclasses.dataclass
        class Line:
            method: Method

        class Order(pydantic.BaseModel):
            day: datetime.date
            client: typing.Any = None

        class Unprintable:
            def __str__(self): raise ValueError

        def run():
            day, shared, cycle = datetime.date(2026, 1, 2), [1], {}
            cycle["self"] = cycle
            return {
                "models": [Order(day=day), Order(day=day, client=object()), Line(Method.CARD)],
                "numbers": (float("nan"), float("inf"), decimal.Decimal("1.50")),
                "keys": {1: {"b", "a"}, Method.CARD: b"text", day: "\\ud800"},
                "others": [Unprintable(), Line, shared, shared, cycle],
            }
        """,
    )
    assert result_of() == {
        "models": [
            {"day": "2026-01-02", "client": None},
            {"day": "2026-01-02", "client": "<object object>"},
            {"method": "card"},
        ],
        "numbers": [None, None, "1.50"],
        "keys": {"1": ["a", "b"], "card": "text", "2026-01-02": "\ud800"},
        "others": ["<Unprintable>", "<class 'agent.Line'>", [1], [1], {"self": "[circular]"}],
    }


def test_deep_nesting_is_cut_off() -> None:
    write("agent.py", "from functools import reduce\ndef run(): return reduce(lambda a, _: [a], range(5000), [])")
    assert "[too deep]" in json.dumps(result_of())
