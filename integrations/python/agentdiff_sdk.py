"""Decorators that let agentdiff record an agent's tools and steps, and replay them without running them."""

from __future__ import annotations

import base64
import dataclasses
import functools
import http.client
import inspect
import json
import math
import os
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from enum import Enum, Flag
from fractions import Fraction
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import FrameType, FunctionType, MethodType
from typing import Any, TypeVar, Union, overload
from urllib.parse import urlsplit
from uuid import UUID
from zoneinfo import ZoneInfo

__all__ = ["step", "tool"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def tool(name: _Function) -> _Function: ...
@overload
def tool(name: str | None = None) -> Callable[[_Function], _Function]: ...
def tool(name: Any = None) -> Any:
    """Mark a function as one of the agent's tools: `@tool`, `@tool("name")` or `@tool(name="name")`."""
    return _decorate("tool", name)


@overload
def step(name: _Function) -> _Function: ...
@overload
def step(name: str | None = None) -> Callable[[_Function], _Function]: ...
def step(name: Any = None) -> Any:
    """Mark a function as a step of the agent's own work: `@step`, `@step("name")` or `@step(name="name")`."""
    return _decorate("step", name)


def _decorate(kind: str, name_or_function: Any) -> Any:
    if name_or_function is None or isinstance(name_or_function, str):
        return lambda function: _wrap(kind, name_or_function, function)
    return _wrap(kind, None, name_or_function)


class _Tests:
    """The pytest plug-in sets these. It has a recorder only while a test with its fixture runs."""

    are_running = False
    url: str | None = None


def _wrap(kind: str, given_name: str | None, function: Any) -> Any:
    if url := os.environ.get("AGENTDIFF_SDK_URL"):
        return _recorded(kind, given_name, function, url)
    if _Tests.are_running:
        # What cannot be recorded must not keep a module from loading for tests that never record.
        with suppress(TypeError, ValueError):
            return _recorded(kind, given_name, function, None)
    return function


def _recorded(kind: str, given_name: str | None, function: Any, own_url: str | None) -> Any:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(_recorded(kind, given_name, function.__func__, own_url))
    if not (inspect.isroutine(function) or isinstance(function, functools.partial)):
        raise TypeError(
            f"agentdiff's @{kind} wraps a function, not a {type(function).__name__}: "
            "put it directly above the def, below other decorators."
        )
    name = given_name or _name_of_function(function)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"agentdiff cannot record the generator {name}: wrap a function that returns a list instead.")
    signature = inspect.signature(function)
    source = _Source(function, is_method=next(iter(signature.parameters), None) in ("self", "cls"))

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not (url := own_url or _Tests.url):
            return function(*args, **kwargs)
        call = _Call(url, kind, name, _input_of(signature, args, kwargs), source.of_call(args))
        if call.is_replayed:
            return call.replay()
        with call.running():
            return call.record_result(function(*args, **kwargs))

    @functools.wraps(function)
    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        if not (url := own_url or _Tests.url):
            return await function(*args, **kwargs)
        call = _Call(url, kind, name, _input_of(signature, args, kwargs), source.of_call(args))
        if call.is_replayed:
            return call.replay()
        with call.running():
            return call.record_result(await function(*args, **kwargs))

    return async_wrapper if inspect.iscoroutinefunction(function) else wrapper


def _name_of_function(function: Any) -> str:
    return str((function.func if isinstance(function, functools.partial) else function).__name__)


def _input_of(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    try:
        bound = signature.bind(*args, **kwargs).arguments
    except TypeError:
        # The arguments do not fit. The function will raise its own TypeError, which is recorded like any outcome.
        named, bound = {**({"args": args} if args else {}), **kwargs}, OrderedDict()
    for position, (name, value) in enumerate(bound.items()):
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            named.update(value)
        elif "RunnableConfig" in str(parameter.annotation):
            # LangChain's context is a plain dict, full of ids that change on every run.
            named[name] = "RunnableConfig"
        elif position > 0 or name not in ("self", "cls"):
            named[name] = value
    return {name: _Encoder(exact=False).encode(value) for name, value in named.items()}


# Saying where a function's code is

_MAX_OBJECTS = 200


class _Source:
    """Tells agentdiff which code to watch, since a replay does not run the function."""

    def __init__(self, function: Any, is_method: bool) -> None:
        self._function, self._is_method = function, is_method
        self._stack: list[dict[str, Any]] = []
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_globals is not globals():
                self._stack.append(_place(frame.f_code.co_filename, frame.f_lineno))
            # Whoever imported the module has no part in the function.
            frame = None if frame.f_code.co_name == "<module>" else frame.f_back

    def of_call(self, args: tuple[Any, ...]) -> dict[str, Any]:
        return {
            "stack": self._stack,
            "definitions": _definitions_in([self._function, *(args[:1] if self._is_method else ())]),
            "module_path": [os.path.realpath(folder) for folder in sys.path if isinstance(folder, str)],
        }


def _place(file: str, line: int | None) -> dict[str, Any]:
    return {"file": os.path.abspath(file), "line": line or 1}


def _definitions_in(values: list[Any]) -> list[dict[str, Any]]:
    """Find the functions and classes that some objects hold, which reading the source cannot tell."""
    places: set[tuple[str, int]] = set()
    seen: set[int] = set()
    # Only `type` and `__dict__` are asked, since a property or a lazy proxy would run the agent's code.
    for value in values:
        if id(value) in seen or len(seen) >= _MAX_OBJECTS:
            continue
        seen.add(id(value))
        cls = value if issubclass(type(value), type) else type(value)
        if cls is FunctionType:
            places.add((value.__code__.co_filename, value.__code__.co_firstlineno))
            values.append(vars(value).get("__wrapped__"))
        elif cls is MethodType:
            values += [value.__func__, value.__self__]
        elif cls is functools.partial and value is not cls:
            values += [value.func, *value.args, *value.keywords.values()]
        elif _is_users_class(cls):
            for base in filter(_is_users_class, cls.__mro__):
                values += [member for member in vars(base).values() if type(member) is FunctionType][:1]
            with suppress(AttributeError):
                values += object.__getattribute__(value, "__dict__").values() if value is not cls else ()
    return [_place(file, line) for file, line in sorted(places) if file != __file__]


def _is_users_class(cls: type) -> bool:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return bool(file) and "-packages" not in str(file) and not str(file).startswith(os.path.dirname(os.__file__))


# Talking to the recorder

_current_call: ContextVar[int | None] = ContextVar("agentdiff_current_call", default=None)


class _Call:
    def __init__(self, url: str, kind: str, name: str, arguments: dict[str, Any], source: dict[str, Any]) -> None:
        self._url, self._name = url, name
        self._outcome: dict[str, Any] = {}
        call = {"kind": kind, "name": name, "input": arguments, "parent": _current_call.get(), "source": source}
        reply = _post(url, "/call", call)
        if "miss" in reply:
            raise RuntimeError(reply["miss"])
        self.is_replayed = isinstance(reply.get("outcome"), dict)
        if not self.is_replayed and not isinstance(reply.get("id"), int):
            raise RuntimeError(f"agentdiff's recorder gave an unknown reply to the call of {name}.")
        self._reply = reply

    def replay(self) -> Any:
        outcome = self._reply["outcome"]
        if "error" in outcome:
            raise _rebuild_error(outcome["error"], outcome.get("python") or {})
        return _rebuild(outcome.get("result"), outcome.get("python") or [])

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _current_call.set(self._reply["id"])
        try:
            yield
        except BaseException as error:
            self._outcome = _error_outcome(error)
            raise
        finally:
            _current_call.reset(token)
            _post(self._url, "/result", {"id": self._reply["id"], "outcome": self._outcome})

    def record_result(self, result: Any) -> Any:
        encoder = _Encoder(exact=True)
        try:
            self._outcome = {"result": encoder.encode(result)}
        except _NotData as problem:
            raise TypeError(
                f"agentdiff cannot replay what {self._name} returned: {problem}. "
                "Return plain data, a dataclass or a pydantic model."
            ) from None
        if encoder.hints:
            self._outcome["python"] = encoder.hints
        return result


def _post(url: str, path: str, body: dict[str, Any]) -> dict[str, Any]:
    try:
        address = urlsplit(url)
        connection = http.client.HTTPConnection(address.netloc, timeout=60)
        try:
            headers = {"content-type": "application/json"}
            connection.request("POST", address.path.rstrip("/") + path, json.dumps(body).encode(), headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        finally:
            connection.close()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise RuntimeError(f"agentdiff's recorder cannot be reached at AGENTDIFF_SDK_URL: {error}") from error
    if response.status != 200 and (path, response.status) != ("/result", 204):
        raise RuntimeError(f"agentdiff's recorder answered {path} with status {response.status}: {text[:300]}")
    with suppress(ValueError):
        if isinstance(reply := json.loads(text), dict):
            return reply
    return {}


# Encoding values
#
# A value is stored as readable JSON, with hints that restore the Python types that JSON cannot express.
# Each hint has the form [path, type, *details], and inner values come first.
# Hints are lists, so that redaction by key name cannot mistake one for a secret.

_Path = tuple[Union[str, int], ...]
_MAX_DEPTH = 100
_MAX_JAVASCRIPT_INTEGER = 2**53 - 1
_TEXT_TYPES: dict[str, type] = {
    cls.__name__: cls for cls in (int, float, complex, Decimal, Fraction, UUID, PurePosixPath, PureWindowsPath)
}
_TEXT_TYPES["Path"] = type(Path())
_SEQUENCES: dict[str, type] = {cls.__name__: cls for cls in (tuple, set, frozenset, deque)}
_MAPPINGS: dict[str, type] = {cls.__name__: cls for cls in (dict, OrderedDict, Counter, defaultdict)}
_PLAIN_BASES: tuple[Any, ...] = (str, int, float, list, tuple, set)
_DEFAULT_FACTORIES: dict[str, type] = {cls.__name__: cls for cls in (int, float, str, list, set, dict)}
# These frameworks hand a tool its context as a dataclass or model, which would otherwise pass for data.
_FRAMEWORKS = ("agents", "pydantic_ai", "langchain", "langgraph", "mcp", "fastmcp")
_CONTEXTS = ("Context", "RunContext", "RunContextWrapper", "ToolContext", "Runtime", "ToolRuntime")


class _NotData(Exception):
    pass


class _Encoder:
    """Converts a value to JSON and hints.

    With `exact`, it raises `_NotData` for a value that `_rebuild` could not restore. Without it, such a value is
    replaced by the name of its type.
    """

    def __init__(self, exact: bool) -> None:
        self.hints: list[list[Any]] = []
        self._exact = exact
        self._ancestors: list[int] = []

    def encode(self, value: Any, path: _Path = ()) -> Any:
        self._ancestors.append(id(value))
        try:
            if id(value) in self._ancestors[:-1] or len(path) > _MAX_DEPTH:
                raise self._not_data(value, path, "contains itself or is nested too deeply")
            data, *hint = self._describe(value, path)
        except _NotData:
            if self._exact:
                raise
            return type(value).__name__
        finally:
            self._ancestors.pop()
        if hint:
            self.hints.append([list(path), *hint])
        return data

    def _describe(self, value: Any, path: _Path) -> tuple[Any, ...]:
        """Return the value's JSON, followed by its hint if it needs one."""
        cls = type(value)
        if value is None or cls in (bool, str) or (cls is int and abs(value) <= _MAX_JAVASCRIPT_INTEGER):
            return (value,)
        if cls is float and math.isfinite(value) and str(value) != "-0.0":
            return (value, "float") if value.is_integer() else (value,)
        for name, text_type in _TEXT_TYPES.items():
            if cls is text_type:
                return str(value), name
        if cls in (bytes, bytearray):
            try:
                return value.decode(), cls.__name__, "utf-8"
            except UnicodeDecodeError:
                return base64.b64encode(value).decode(), cls.__name__, "base64"
        if cls is date:
            return value.isoformat(), "date"
        if cls in (datetime, time):
            return value.isoformat(), cls.__name__, value.fold, *self._zone(value, path)
        if cls is timedelta:
            return {"days": value.days, "seconds": value.seconds, "microseconds": value.microseconds}, "timedelta"
        if isinstance(value, Enum):
            member = None if isinstance(value, Flag) else value.name
            return _Encoder(exact=False).encode(value.value), "enum", self._class_name(value, path), member
        if not self._exact and cls.__name__.split("[")[0] in _CONTEXTS and cls.__module__.split(".")[0] in _FRAMEWORKS:
            raise self._not_data(value, path)
        if _is_url(cls):
            return str(value), "url", self._class_name(value, path)
        if _is_model(cls):
            return self._model(value, path)
        # A dataclass that extends a built-in type holds more than its fields.
        if dataclasses.is_dataclass(cls) and all(base.__module__ != "builtins" for base in cls.__mro__[:-1]):
            fields = {
                field.name: getattr(value, field.name)
                for field in dataclasses.fields(cls)
                if hasattr(value, field.name)
            }
            attributes = {**fields, **getattr(value, "__dict__", {})} if self._exact else fields
            attributes.pop("__orig_class__", None)
            return self._entries(attributes, path), "dataclass", self._class_name(value, path)
        if _is_named_tuple(cls):
            return self._items(value, path), "namedtuple", self._class_name(value, path)
        if cls in _MAPPINGS.values() or (not self._exact and isinstance(value, Mapping)):
            return self._mapping(value, path)
        if cls in (set, frozenset):
            # The members are sorted, since a set's own order changes from one process to the next.
            members = list(value)
            texts = [json.dumps(_Encoder(exact=False).encode(member)) for member in members]
            order = sorted(range(len(members)), key=texts.__getitem__)
            return self._items([members[index] for index in order], path), cls.__name__, order
        if cls is deque:
            return self._items(value, path), "deque", value.maxlen
        if cls in (list, tuple):
            return (self._items(value, path), "tuple") if cls is tuple else (self._items(value, path),)
        if not self._exact:
            for base in _PLAIN_BASES:
                if isinstance(value, base):
                    return self._describe(base(value), path)
            if isinstance(value, (date, time)):
                return (value.isoformat(),)
        raise self._not_data(value, path)

    def _items(self, items: Any, path: _Path) -> list[Any]:
        return [self.encode(item, (*path, index)) for index, item in enumerate(items)]

    def _entries(self, entries: Mapping[Any, Any], path: _Path) -> dict[str, Any]:
        return {str(key): self.encode(item, (*path, str(key))) for key, item in entries.items()}

    def _mapping(self, value: Any, path: _Path) -> tuple[Any, ...]:
        cls, keys = type(value), list(value)
        factory = getattr(value, "default_factory", None)
        if self._exact and factory and factory not in _DEFAULT_FACTORIES.values():
            raise self._not_data(value, path, "has a default factory of its own")
        hint = (cls.__name__, getattr(factory, "__name__", None))
        keys_fit_json = all(
            type(key) is str or (type(key) is int and abs(key) <= _MAX_JAVASCRIPT_INTEGER) for key in keys
        )
        if not keys_fit_json or len({str(key) for key in keys}) < len(keys):
            return self._items([list(pair) for pair in value.items()], path), *hint
        # JavaScript moves keys that look like integers to the front, so the hint keeps their order.
        if any(type(key) is int or key.isdigit() for key in keys):
            return self._entries(value, path), *hint, keys
        return (self._entries(value, path),) if cls is dict else (self._entries(value, path), *hint)

    def _model(self, model: Any, path: _Path) -> tuple[Any, ...]:
        # model_dump is avoided, because a model's validators need not undo its serialisers.
        declared = type(model).model_fields
        fields = {name: item for name, item in vars(model).items() if self._exact or name in declared}
        extra = getattr(model, "__pydantic_extra__", None)
        private = getattr(model, "__pydantic_private__", None) if self._exact else None
        data = self._entries({**fields, **(extra or {}), **(private or {})}, path)
        unset = [name for name in fields if name not in model.model_fields_set]
        groups = [None if group is None else list(group) for group in (extra, private)]
        return data, "model", self._class_name(model, path), unset, *groups

    def _zone(self, moment: datetime | time, path: _Path) -> tuple[Any, ...]:
        zone = moment.tzinfo
        if zone is None or not self._exact:
            return ()
        details: tuple[Any, ...] = ()
        if isinstance(zone, ZoneInfo):
            details = ("ZoneInfo", zone.key)
        elif type(zone).__name__ == "TzInfo":
            details = ("TzInfo",)
        elif isinstance(zone, timezone) and repr(zone) != repr(timezone(zone.utcoffset(None))):
            details = ("timezone", zone.tzname(None))
        with suppress(Exception):
            if repr(_zone_of(moment.utcoffset(), *details)) == repr(zone):
                return details
        raise self._not_data(moment, path, "has a time zone that is neither a datetime.timezone nor a ZoneInfo")

    def _class_name(self, value: Any, path: _Path) -> str:
        name = _name_of(type(value))
        if self._exact and _loaded_class(name) is not type(value):
            raise self._not_data(value, path, "is of a class that is not defined at the top level of a module")
        return name

    @staticmethod
    def _not_data(value: Any, path: _Path, reason: str = "is not data") -> _NotData:
        return _NotData(f"the {type(value).__name__} at result{''.join(f'[{key!r}]' for key in path)} {reason}")


def _rebuild(data: Any, hints: list[list[Any]]) -> Any:
    root = [data]
    for path, kind, *details in hints:
        # Where redaction has replaced a value, its hint no longer fits and the replacement stays.
        with suppress(LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
            holder, key = root, 0
            for next_key in path:
                holder, key = holder[key], next_key
            holder[key] = _rebuild_one(holder[key], kind, details)
    return root[0]


def _rebuild_one(data: Any, kind: str, details: list[Any]) -> Any:
    if kind in _TEXT_TYPES:
        return _TEXT_TYPES[kind](data)
    if kind in ("bytes", "bytearray"):
        content = data.encode() if details[0] == "utf-8" else base64.b64decode(data, validate=True)
        return content if kind == "bytes" else bytearray(content)
    if kind == "date":
        return date.fromisoformat(data)
    if kind in ("datetime", "time"):
        moment = datetime.fromisoformat(data) if kind == "datetime" else time.fromisoformat(data)
        return moment.replace(fold=details[0], tzinfo=_zone_of(moment.utcoffset(), *details[1:]))
    if kind == "timedelta":
        return timedelta(**data)
    if kind == "enum":
        enum = _required_class(details[0], lambda cls: issubclass(cls, Enum))
        return enum[details[1]] if details[1] in enum.__members__ else enum(data)
    if kind == "url":
        return _required_class(details[0], _is_url)(data)
    if isinstance(data, str):
        return data
    if kind in ("set", "frozenset"):
        return _SEQUENCES[kind](data[index] for index in sorted(range(len(data)), key=details[0].__getitem__))
    if kind in _SEQUENCES:
        return _SEQUENCES[kind](data, *details)
    if kind in _MAPPINGS:
        entries = {key: data[str(key)] for key in details[1]} if details[1:] else dict(data)
        if kind == "defaultdict":
            return defaultdict(_DEFAULT_FACTORIES.get(details[0]), entries)
        return _MAPPINGS[kind](entries)
    # No constructor runs: the values have been through it once already, and a recording must not run code.
    if kind == "namedtuple":
        return tuple.__new__(_required_class(details[0], _is_named_tuple), data)
    if kind == "dataclass":
        instance = object.__new__(_required_class(details[0], dataclasses.is_dataclass))
        slots = {name for name, _ in inspect.getmembers(type(instance), inspect.ismemberdescriptor)}
        for name, item in data.items():
            if name in slots:
                object.__setattr__(instance, name, item)
            else:
                vars(instance)[name] = item
        return instance
    if kind == "model":
        class_name, unset, *groups = details
        model = object.__new__(_required_class(class_name, _is_model))
        extra, private = (None if names is None else {name: data.pop(name) for name in names} for names in groups)
        vars(model).update(data)
        object.__setattr__(model, "__pydantic_fields_set__", {*data, *(extra or ())} - set(unset))
        object.__setattr__(model, "__pydantic_extra__", extra)
        object.__setattr__(model, "__pydantic_private__", private)
        return model
    raise RuntimeError(
        f"The recording holds a value of the unknown type {kind}: upgrade agentdiff-sdk or record again."
    )


def _zone_of(offset: timedelta | None, kind: str = "", name: str = "") -> tzinfo | None:
    if kind == "ZoneInfo":
        try:
            return ZoneInfo(name)
        except LookupError:
            raise RuntimeError(f"The recording needs the time zone {name}: install tzdata.") from None
    if offset is None:
        return None
    if kind == "TzInfo":
        pydantic_zone = _required_class("pydantic_core._pydantic_core:TzInfo", lambda cls: issubclass(cls, tzinfo))
        zone: tzinfo = pydantic_zone(offset.total_seconds())
        return zone
    return timezone(offset, name) if kind else timezone(offset)


def _name_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _loaded_class(name: str) -> type | None:
    module, _, qualified_name = name.partition(":")
    found: Any = sys.modules.get(module)
    # getattr is avoided, because it makes lazy modules import things. The name of a generic model can hold dots.
    for part in [qualified_name] if "[" in qualified_name else qualified_name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) else None


def _required_class(name: str, fits: Callable[[type], bool]) -> Any:
    cls = _loaded_class(name)
    if cls is None or not fits(cls):
        raise RuntimeError(
            f"The recording needs the class {name}, which is not loaded or has changed: "
            "import it before the call, or record again."
        )
    return cls


def _is_model(cls: type) -> bool:
    return any(_name_of(base) == "pydantic.main:BaseModel" for base in cls.__mro__)


def _is_url(cls: type) -> bool:
    return cls.__module__.split(".")[0] in ("pydantic", "pydantic_core") and cls.__name__.endswith("Url")


def _is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


# Encoding errors

_OS_ERROR_FIELDS = ("errno", "strerror", "filename", "filename2")


def _error_outcome(error: BaseException) -> dict[str, Any]:
    try:
        message = str(error)
    except Exception:
        message = ""
    state = dict(vars(error))
    if isinstance(error, OSError):
        state.update({name: getattr(error, name) for name in _OS_ERROR_FIELDS if getattr(error, name) is not None})
    if [type(arg) for arg in error.args] != [str] or error.args[0] != message:
        state["args"] = error.args
    # Handlers read attributes such as status_code, so those that are data are kept.
    kept, hints = {}, []
    for name, value in state.items():
        with suppress(_NotData):
            encoder = _Encoder(exact=True)
            kept[name] = encoder.encode(value, (name,))
            hints += encoder.hints
    python = {"class": _name_of(type(error)), **({"state": kept, "hints": hints} if kept else {})}
    return {"error": {"name": type(error).__name__, "message": message}, "python": python}


def _rebuild_error(described: dict[str, Any], python: dict[str, Any]) -> Exception:
    message = str(described.get("message", ""))
    cls = _loaded_class(python.get("class") or f"builtins:{described.get('name')}")
    if cls is None or not issubclass(cls, Exception):
        return RuntimeError(message)
    state = {"args": (message,)}
    with suppress(RuntimeError):
        state.update(_rebuild(python.get("state", {}), python.get("hints", [])))
    with suppress(Exception):
        error = _error_with(cls, state)
        if str(error) == message:
            return error
    # The message came from state that was not recorded, so a subclass of the same name supplies it.
    with suppress(Exception):
        members = {"__str__": lambda _: message, "__module__": cls.__module__, "__qualname__": cls.__qualname__}
        if _is_validation_error(cls):
            members["__repr__"] = members["__str__"]
        return _error_with(type(cls.__name__, (cls,), members), state)
    return RuntimeError(message)


def _error_with(cls: Any, state: dict[str, Any]) -> Exception:
    error: Exception = cls.from_exception_data("", []) if _is_validation_error(cls) else cls.__new__(cls)
    for name, value in state.items():
        if name == "args" or (isinstance(error, OSError) and name in _OS_ERROR_FIELDS):
            setattr(error, name, value)
        else:
            vars(error)[name] = value
    return error


def _is_validation_error(cls: type) -> bool:
    return _name_of(cls) == "pydantic_core._pydantic_core:ValidationError"
