"""Puts a function of ours around one of a library's."""

from __future__ import annotations

from .imports import on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Function = Callable[..., Any]

# This flag on a function's code marks an `async def`. The `inspect` module, which names it, is slow to load.
_COROUTINE = 0x80


def wrap_on_import(module_name: str, path: str, around: Function) -> None:
    """`path` is `function` or `Class.method`. A version of the library that lacks it is left as it is."""
    class_name, _, name = path.rpartition(".")
    on_import(module_name, lambda module: wrap(getattr(module, class_name, None) if class_name else module, name, around))


def wrap(owner: Any, name: str, around: Function) -> None:
    """`around` is called with the original function, and then with the arguments of the call."""
    from functools import wraps

    original = getattr(owner, name, None)
    if original is None:
        return

    def call(*args: Any, **options: Any) -> Any:
        return around(original, *args, **options)

    async def call_async(*args: Any, **options: Any) -> Any:
        return await around(original, *args, **options)

    setattr(owner, name, wraps(original)(call_async if around.__code__.co_flags & _COROUTINE else call))
