"""Calls one function for `agentdiff record` and writes its result or error as JSON.

usage: python run_function.py TARGET RESULT_FILE [MARKER]

The function's input is in AGENTDIFF_INPUT. With a marker, each line on stdin is the input of one call, and the marker is
printed after each result.
"""

from __future__ import annotations

import os
import sys

# This comes before the other imports, so that no file in this script's folder can shadow a module.
if __name__ == "__main__" and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
    del sys.path[0]

import asyncio
import base64
import dataclasses
import importlib
import importlib.util
import inspect
import json
import math
import re
import traceback
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date, time
from enum import Enum
from functools import cache
from pathlib import Path
from time import perf_counter
from types import ModuleType, SimpleNamespace
from typing import Any

MAX_DEPTH = 150
MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Unusable(Exception):
    """The function cannot be called at all. This is a mistake in the set-up, and not a failure of the agent."""


def main(target: str, result_file: str, marker: str | None = None) -> int:
    # The path is resolved now, since the function may change folder. Our arguments are hidden from its module,
    # which may parse the command line.
    destination = Path(result_file).resolve()
    sys.argv = [target]
    status = 0
    for text in lines_of_stdin() if marker else [os.environ.get("AGENTDIFF_INPUT", "")]:
        outcome, status = run(target, text, is_turn=bool(marker))
        destination.write_text(json.dumps(outcome, allow_nan=False), "utf-8")
        if status:
            break
        if marker:
            sys.stdout.flush()
            os.write(1, f"\n{marker}\n".encode())
    return status


def lines_of_stdin() -> Iterator[str]:
    """Takes stdin away from the function, which would otherwise wait on it or use up a turn."""
    with open(os.dup(0), encoding="utf-8") as lines, open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
        yield from lines


def run(target: str, text: str, is_turn: bool) -> tuple[dict[str, Any], int]:
    try:
        function = find_function(target if ":" in target else ":".join(target.rsplit(".", 1)))
        if ":" in target or is_turn:
            args, kwargs = arguments_for(function, target, text)
        else:
            args, kwargs = [agentrial_input(text)], {}
    except Unusable as problem:
        return {"unusable": str(problem)}, 2
    start = perf_counter()
    try:
        result = run_to_end(function(*args, **kwargs), shared_loop().run_until_complete if is_turn else asyncio.run)
    except BaseException as error:
        traceback.print_exc()
        return {"error": describe_error(error), "duration_ms": 1000 * (perf_counter() - start)}, 1
    return {"duration_ms": 1000 * (perf_counter() - start), "result": to_json(result)}, 0


def agentrial_input(text: str) -> Any:
    """Builds the argument that agentrial passes to `module.function`.

    It is an AgentInput if the agent has imported that class, and otherwise an object with the same attributes.
    """
    value = parse_input(text)
    fields = value if isinstance(value, dict) and "query" in value else {"query": text}
    make = getattr(sys.modules.get("agentrial.types"), "AgentInput", SimpleNamespace)
    return make(query=fields["query"], context=fields.get("context") or {})


def describe_error(error: BaseException) -> str:
    message = text_of(error)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


@cache
def find_function(target: str) -> Callable[..., Any]:
    source, _, attribute_path = target.rpartition(":")
    if not source or not attribute_path:
        raise Unusable(f'"{target}" names no function: write it as module:function or path/to/file.py:function.')
    found: Any = load(source)
    owner = source
    for name in attribute_path.split("."):
        try:
            found = getattr(found, name)
        except Exception as error:
            reason = "" if isinstance(error, AttributeError) else f" ({error_on_one_line(error)})"
            raise Unusable(f'{owner} has no attribute "{name}"{reason}: name a function that it defines.') from None
        owner += f"{':' if owner == source else '.'}{name}"
    if not callable(found):
        fix = f"name its method, as in {target}.invoke" if hasattr(found, "invoke") else "name a function"
        raise Unusable(f"{target} is of type {type(found).__name__} and cannot be called: {fix}.")
    function: Callable[..., Any] = found
    return function


def load(source: str) -> ModuleType:
    sys.path.insert(0, os.getcwd())
    is_file = source.endswith(".py")
    if is_file and not os.path.isfile(source):
        raise Unusable(f"There is no file {source}: give its path from {os.getcwd()}.")
    try:
        return load_file(Path(os.path.abspath(source))) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and not is_file and f"{source}.".startswith(f"{missing}."):
            raise Unusable(
                f"There is no module {source} in {os.getcwd()} or installed for {sys.executable}: "
                "run from the folder that holds it, or name it as path/to/file.py:function."
            ) from None
        traceback.print_exc()
        if missing:
            fix = f"install it for {sys.executable}, or activate the environment that has it"
        elif isinstance(error, SystemExit):
            fix = 'put the code that runs it as a program under if __name__ == "__main__"'
        else:
            fix = "fix that error first"
        raise Unusable(f"Importing {source} failed ({error_on_one_line(error)}): {fix}.") from None


def error_on_one_line(error: BaseException) -> str:
    return " ".join(describe_error(error).split())


def load_file(path: Path) -> ModuleType:
    # A file inside a package gets its full name, or its relative imports would fail.
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(path.parent))
    if len(parts) > 1 and path.stem.isidentifier() and parts[0] not in sys.modules:
        # The package's parent goes first on the path, since the file may have the same name as the package.
        sys.path.insert(0, str(root))
        return importlib.import_module(".".join(parts[:-1] if path.stem == "__init__" else parts))
    name = f"agentdiff_target_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def arguments_for(function: Callable[..., Any], target: str, text: str) -> tuple[list[Any], dict[str, Any]]:
    value = parse_input(text)
    positional = [value] if text else []
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return positional, {}
    if isinstance(value, dict):
        with suppress(TypeError):
            signature.bind(**value)
            return [], value
    try:
        signature.bind(*positional)
    except TypeError as error:
        names = ", ".join(signature.parameters)
        if not names:
            raise Unusable(f"{target} takes no arguments: leave out --input.") from None
        problem = "The input does not fit" if text else "No input was given for"
        detail = keyword_error_of(signature, value) if isinstance(value, dict) else error
        raise Unusable(
            f"{problem} {target}({names}) ({detail}): pass --input a JSON object whose keys are its parameters."
        ) from None
    return positional, {}


def keyword_error_of(signature: inspect.Signature, keywords: dict[str, Any]) -> TypeError | None:
    try:
        signature.bind(**keywords)
    except TypeError as error:
        return error
    return None


def parse_input(text: str) -> Any:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), (dict, list)):
            return value
    return text


@cache
def shared_loop() -> asyncio.AbstractEventLoop:
    """All turns share one event loop, since an async client keeps connections that belong to the loop of its first call."""
    return asyncio.new_event_loop()


def run_to_end(value: Any, run_async: Callable[[Any], Any]) -> Any:
    if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
        value = run_async(await_result(value))
    return join_if_text(list(value)) if inspect.isgenerator(value) else value


async def await_result(value: Any) -> Any:
    while inspect.isawaitable(value):
        value = await value
    return join_if_text([item async for item in value]) if isinstance(value, AsyncIterator) else value


def join_if_text(items: list[Any]) -> Any:
    return "".join(items) if items and all(isinstance(item, str) for item in items) else items


def to_json(value: Any, ancestors: tuple[int, ...] = ()) -> Any:
    if isinstance(value, Enum):
        return to_json(value.value, ancestors)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if id(value) in ancestors:
        return "[circular]"
    if len(ancestors) >= MAX_DEPTH:
        return "[too deep]"
    inside = (*ancestors, id(value))
    # An object's own methods can raise anything, and that must not fail a run that has succeeded.
    with suppress(Exception):
        if isinstance(value, Mapping):
            return {key_of(key): to_json(item, inside) for key, item in value.items()}
        if isinstance(value, (list, tuple, deque)):
            return [to_json(item, inside) for item in value]
        if isinstance(value, (set, frozenset)):
            return sorted((to_json(item, inside) for item in value), key=json.dumps)
        if not isinstance(value, type):
            return to_json(plain_value_of(value), inside)
    return text_of(value)


def key_of(key: Any) -> str:
    plain = to_json(key)
    return plain if isinstance(plain, str) else json.dumps(plain)


def plain_value_of(value: Any) -> Any:
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray)):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    # Methods are looked up on the class, since mocks and proxies claim to have every method.
    cls = type(value)
    if hasattr(cls, "model_dump"):
        try:
            return value.model_dump(mode="json")
        except Exception:
            # One field that pydantic cannot write should not make us lose the others.
            return dict(value)
    if hasattr(cls, "to_input_list"):  # OpenAI Agents SDK
        return value.to_input_list()
    if hasattr(cls, "all_messages_json"):  # Pydantic AI
        return json.loads(value.all_messages_json())
    if hasattr(cls, "__fields__") and hasattr(cls, "dict"):  # pydantic 1
        return value.dict()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if hasattr(cls, "tolist"):  # NumPy
        return value.tolist()
    return text_of(value)


def text_of(value: Any) -> str:
    try:
        return MEMORY_ADDRESS.sub("", str(value))
    except Exception:
        return f"<{type(value).__name__}>"


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        print("usage: python run_function.py TARGET RESULT_FILE [MARKER]", file=sys.stderr)
        sys.exit(2)
    sys.exit(main(*sys.argv[1:]))
