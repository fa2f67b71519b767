from __future__ import annotations

import asyncio
import inspect
import json
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from enum import Enum, Flag
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import ANY
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool as langchain_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, PrivateAttr, ValidationError, field_validator

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "integrations/python"))

from agentdiff_sdk import step, tool


def through_javascript(value: Any) -> Any:
    if isinstance(value, dict):
        integers = sorted((key for key in value if key.isascii() and key.isdigit() and str(int(key)) == key), key=int)
        return {key: through_javascript(value[key]) for key in [*integers, *value]}
    if isinstance(value, list):
        return [through_javascript(item) for item in value]
    if type(value) in (int, float):
        number = float(value)
        return int(number) if number.is_integer() and abs(number) < 1e21 else number
    return value


class Recorder(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls: list[dict[str, Any]] = []
        self.outcomes: dict[int, dict[str, Any]] = {}
        self.reply: dict[str, Any] | None = None
        self.status = 200
        self.lock = threading.Lock()

    def answer(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        with self.lock:
            if path == "/sdk/result":
                self.outcomes[body["id"]] = body["outcome"]
                return {}
            assert path == "/sdk/call"
            self.calls.append(body)
            return {"id": len(self.calls) - 1} if self.reply is None else self.reply

    def replay_first(self) -> None:
        self.reply = {"outcome": self.outcomes[0]}


class Handler(BaseHTTPRequestHandler):
    server: Recorder

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])), parse_constant=pytest.fail)
        reply = json.dumps(self.server.answer(self.path, through_javascript(body))).encode()
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@pytest.fixture
def recorder(monkeypatch: pytest.MonkeyPatch) -> Iterator[Recorder]:
    with Recorder() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("AGENTDIFF_SDK_URL", f"http://127.0.0.1:{server.server_port}/sdk")
        yield server
        server.shutdown()


def never_runs() -> Any:
    pytest.fail("the function ran")


class Method(str, Enum):
    CARD = "card"


class Access(Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Line:
    price: Decimal
    method: Method = Method.CARD


@dataclass
class Doubled:
    amount: float
    label: str = field(init=False)

    def __post_init__(self) -> None:
        self.amount *= 2
        self.label = "doubled"


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")
    order_id: str = Field(alias="orderId")
    total: float = 20.0
    lines: list[Line] = []
    placed: Any = None
    _note: str = PrivateAttr("private")

    @field_validator("order_id")
    @classmethod
    def prefixed(cls, value: str) -> str:
        return f"A-{value}"


class Page(BaseModel):
    url: HttpUrl
    fetched: datetime


class Opaque:
    pass


class OwnZone(tzinfo):
    def utcoffset(self, moment: datetime | None) -> timedelta:
        return timedelta(hours=1)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> str:
        return "own"


class Declined(Exception):
    def __init__(self, *, status: int) -> None:
        super().__init__(f"declined with {status}")
        self.status = status


class Unreachable(Exception):
    def __init__(self, client: object) -> None:
        super().__init__()
        self.client = client

    def __str__(self) -> str:
        return f"{type(self.client).__name__} is unreachable"


def test_without_a_recorder_the_function_is_returned(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("AGENTDIFF_SDK_URL", raising=False)
    for decorated in (tool(never_runs), tool("x")(never_runs), step(name="x")(never_runs), step()(never_runs)):
        assert decorated is never_runs


def test_names_and_metadata(recorder: Recorder) -> None:
    def lookup(order_id: str, limit: int = 3) -> str:
        """Find an order."""
        return order_id

    for decorated in (tool(lookup), tool("a")(lookup), step(name="b")(lookup)):
        assert decorated("A-1") == "A-1"
        assert (decorated.__name__, decorated.__doc__) == ("lookup", "Find an order.")
        assert inspect.signature(decorated) == inspect.signature(lookup)
    assert recorder.calls == [
        {"kind": kind, "name": name, "input": {"order_id": "A-1"}, "parent": None, "source": ANY}
        for kind, name in [("tool", "lookup"), ("tool", "a"), ("step", "b")]
    ]
    assert recorder.outcomes[0] == {"result": "A-1"}


def test_a_call_says_where_its_function_and_what_its_object_holds_are_defined(recorder: Recorder) -> None:
    class Payments:
        def send(self) -> int:
            return 1

    class Shop:
        def __init__(self) -> None:
            self.payments, self.itself, self.lock = Payments(), self, threading.Lock()

        @tool
        def refund(self) -> int:
            return self.payments.send()

    Shop().refund()
    source = recorder.calls[0]["source"]
    functions: list[Any] = [Payments.send, Shop.__init__, inspect.unwrap(Shop.refund)]
    assert source["definitions"] == [{"file": __file__, "line": one.__code__.co_firstlineno} for one in functions]
    assert source["stack"][0]["file"] == __file__
    assert source["stack"][0]["line"] - source["definitions"][2]["line"] in (0, 1)


def test_methods_and_variable_arguments(recorder: Recorder) -> None:
    class Shop:
        @tool
        def find(self, first: int, *rest: int, **filters: str) -> None: ...

        @classmethod
        @tool
        def inner(cls, name: str) -> None: ...

        @tool
        @staticmethod
        def outer(name: str) -> None: ...

    Shop().find(1, 2, 3, colour="red")
    Shop.inner("a")
    Shop().outer("b")
    inputs = [call["input"] for call in recorder.calls]
    assert inputs == [{"first": 1, "rest": [2, 3], "colour": "red"}, {"name": "a"}, {"name": "b"}]


def test_arguments_that_are_not_data_are_named(recorder: Recorder) -> None:
    cycle: list[Any] = []
    cycle.append(cycle)
    tool(lambda **_: None)(context=Opaque(), nested={"a": [Opaque()]}, cycle=cycle, line=Line(Decimal("1.50")))
    assert recorder.calls[0]["input"] == {
        "context": "Opaque",
        "nested": {"a": ["Opaque"]},
        "cycle": ["list"],
        "line": {"price": "1.50", "method": "card"},
    }


def test_wrong_arguments_are_an_outcome(recorder: Recorder) -> None:
    wrapped: Callable[..., Any] = tool(never_runs)
    with pytest.raises(TypeError, match="unexpected keyword"):
        wrapped(colour="red")
    assert recorder.calls[0]["input"] == {"colour": "red"}
    assert recorder.outcomes[0]["error"]["name"] == "TypeError"


def test_parents_across_tasks(recorder: Recorder) -> None:
    @tool
    async def child(number: int) -> float:
        return float(number)

    @step
    async def parent(number: int) -> float:
        await asyncio.sleep(0)
        return await child(number)

    async def both() -> list[float]:
        return list(await asyncio.gather(parent(0), parent(1)))

    assert inspect.iscoroutinefunction(parent)
    assert asyncio.run(both()) == [0, 1]
    assert [(call["input"]["number"], call["parent"]) for call in recorder.calls] == [
        (0, None),
        (1, None),
        (0, 0),
        (1, 1),
    ]
    recorder.replay_first()
    assert repr(asyncio.run(parent(7))) == "0.0"


def test_threads(recorder: Recorder) -> None:
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tool(lambda number: number), range(40))) == list(range(40))
    assert all(recorder.outcomes[id] == {"result": call["input"]["number"]} for id, call in enumerate(recorder.calls))


VALUES = [
    None,
    {"total": 20.0, "count": 20, "ok": True, "text": "é\ud800"},
    [float("nan"), float("inf"), -0.0, 1e20, 1e300, 0.1, 2**70 + 1, 1 + 2j],
    (1, (2.0, [()])),
    [{8, 0}, frozenset({(1, 2.0)}), set()],
    [b"text", b"\xff\x00", bytearray(b"a")],
    [date(2026, 1, 2), time(3, 4), timedelta(days=-1, microseconds=5), datetime(2026, 1, 2, 3, 4, 5, 6)],
    [datetime(2026, 1, 2, tzinfo=zone) for zone in (timezone.utc, timezone(timedelta(hours=1), "CET"))],
    datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
    [Decimal("1.50"), UUID(int=7), Path("a/b"), Method.CARD, Access.READ | Access.WRITE],
    {"b": 1, "10": 2.0, "2": 3},
    {10: "a", "x": {3: (1.0,), -1: 2}, 2: "b"},
    {1: "a", "1": "b", (1, 2): 3.0, None: 4, Method.CARD: 5, 2.0: 6},
    [OrderedDict(a=1.0), Counter("aab"), defaultdict(list, a=[1]), deque([1.0], 3), Point(1.0, 2.5)],
    [Line(Decimal("2.00")), Doubled(2.0)],
    Order.model_validate({"orderId": "1", "lines": [{"price": "3"}], "placed": (date(2026, 1, 2),), "gift": 1.0}),
    Page.model_validate({"url": "https://example.com/a", "fetched": "2026-01-02T03:04:05Z"}),
    AIMessage("", tool_calls=[{"name": "refund", "args": {"amount": 20.0}, "id": "1"}]),
]


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_a_replayed_result_reads_the_same(recorder: Recorder, value: Any) -> None:
    assert tool(lambda: value)() is value
    recorder.replay_first()
    replayed = tool(never_runs)()
    assert (repr(replayed), str(replayed)) == (repr(value), str(value))
    if isinstance(value, BaseModel):
        assert replayed == value
        assert replayed.model_dump_json(exclude_unset=True) == value.model_dump_json(exclude_unset=True)


def test_hints_hold_no_values_and_survive_redaction(recorder: Recorder) -> None:
    tool(lambda: {"token": ("s3cret", 1.0), "pin": Decimal(4321), "total": 20.0})()
    outcome = recorder.outcomes[0]
    assert "s3cret" not in str(outcome["python"]) and "4321" not in str(outcome["python"])
    outcome["result"].update(token="[redacted]", pin="[redacted]")
    recorder.replay_first()
    assert repr(tool(never_runs)()) == "{'token': '[redacted]', 'pin': '[redacted]', 'total': 20.0}"


def test_results_that_cannot_be_rebuilt_are_refused(recorder: Recorder) -> None:
    @dataclass
    class Local:
        pass

    cycle: list[Any] = []
    cycle.append(cycle)
    values = [Opaque(), Local(), cycle, iter([1]), defaultdict(lambda: 1), datetime(2026, 1, 2, tzinfo=OwnZone())]
    for id, value in enumerate(values):
        with pytest.raises(TypeError, match=r"cannot replay what lookup returned: the \w+ at result\['a'\]"):
            tool("lookup")(lambda value: {"a": value})(value)
        assert recorder.outcomes[id]["error"]["name"] == "TypeError"


@pytest.mark.parametrize("kind", ["dataclass", "model", "enum", "namedtuple", "url"])
@pytest.mark.parametrize("name", ["this:Missing", f"{__name__}:Opaque"])
def test_a_recording_names_only_loaded_classes_of_the_right_kind(recorder: Recorder, kind: str, name: str) -> None:
    recorder.reply = {"outcome": {"result": {}, "python": [[[], kind, name, [], None, None]]}}
    with pytest.raises(RuntimeError, match="not loaded or has changed"):
        tool(never_runs)()
    assert "this" not in sys.modules


def raised_by(function: Callable[[], Any]) -> Exception:
    with pytest.raises(Exception) as caught:
        function()
    return caught.value


def record_and_replay(recorder: Recorder, error: Exception) -> Exception:
    def fail() -> None:
        raise error

    assert raised_by(tool(fail)) is error
    assert recorder.outcomes[0]["error"] == {"name": type(error).__name__, "message": str(error)}
    recorder.replay_first()
    return raised_by(tool(never_runs))


@pytest.mark.parametrize(
    "error",
    [
        ValueError("card expired"),
        ValueError(),
        ValueError("a", 2.0),
        KeyError("id"),
        StopIteration(),
        FileNotFoundError(2, "No such file", "a.txt"),
        json.JSONDecodeError("bad", "{", 1),
        Declined(status=402),
    ],
    ids=repr,
)
def test_a_replayed_error_is_the_same(recorder: Recorder, error: Exception) -> None:
    replayed = record_and_replay(recorder, error)
    assert (type(replayed), str(replayed), repr(replayed)) == (type(error), str(error), repr(error))
    assert vars(replayed) == vars(error)


@pytest.mark.parametrize(
    "error", [Unreachable(Opaque()), raised_by(lambda: Order.model_validate({})), raised_by(b"\xff".decode)]
)
def test_an_error_with_hidden_state_keeps_its_class_and_text(recorder: Recorder, error: Exception) -> None:
    replayed = record_and_replay(recorder, error)
    assert isinstance(replayed, type(error))
    assert (type(replayed).__name__, str(replayed)) == (type(error).__name__, str(error))
    assert not isinstance(error, ValidationError) or repr(replayed) == repr(error)


@pytest.mark.parametrize(
    ("name", "cls"), [("KeyError", KeyError), ("SystemExit", RuntimeError), ("Gone", RuntimeError)]
)
def test_an_error_without_hints(recorder: Recorder, name: str, cls: type[Exception]) -> None:
    recorder.reply = {"outcome": {"error": {"name": name, "message": "no"}}}
    with pytest.raises(cls, match="^no$"):
        tool(never_runs)()


@pytest.mark.parametrize(
    ("status", "reply", "message"),
    [(200, {"miss": "not recorded"}, "^not recorded$"), (500, {"id": 1}, "status 500"), (200, {}, "unknown reply")],
)
def test_a_refused_call_does_not_run(recorder: Recorder, status: int, reply: dict[str, Any], message: str) -> None:
    recorder.status, recorder.reply = status, reply
    with pytest.raises(RuntimeError, match=message):
        tool(never_runs)()


def test_a_stopped_recorder_does_not_run_the_function(recorder: Recorder) -> None:
    recorder.shutdown()
    recorder.server_close()
    with pytest.raises(RuntimeError, match="cannot be reached"):
        tool(never_runs)()


def test_proxies_are_ignored(recorder: Recorder, monkeypatch: pytest.MonkeyPatch) -> None:
    with Recorder() as idle_proxy:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{idle_proxy.server_port}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert tool(lambda: 1)() == 1


def test_generators_are_refused(recorder: Recorder) -> None:
    def numbers() -> Iterator[int]:
        yield 1

    async def async_numbers() -> AsyncIterator[int]:
        yield 1

    for generator in (numbers, async_numbers):
        with pytest.raises(TypeError, match="cannot record the generator"):
            tool(generator)


def test_below_langchains_decorator(recorder: Recorder) -> None:
    @langchain_tool
    @tool
    def refund(amount: float, method: Method, config: RunnableConfig, runtime: ToolRuntime) -> str:
        """Refund an order."""
        return f"{amount} to {method.value}"

    assert (refund.name, refund.description) == ("refund", "Refund an order.")
    graph = StateGraph(MessagesState).add_node("tools", ToolNode([refund])).add_edge(START, "tools").compile()
    request = AIMessage("", tool_calls=[{"name": "refund", "args": {"amount": 20, "method": "card"}, "id": "1"}])
    assert graph.invoke(MessagesState(messages=[request]))["messages"][-1].content == "20.0 to card"
    expected = {"amount": 20, "method": "card", "config": "RunnableConfig", "runtime": "ToolRuntime"}
    assert recorder.calls[0]["input"] == expected
    wrong_order: Any = refund
    with pytest.raises(TypeError, match="directly above the def"):
        tool(wrong_order)
