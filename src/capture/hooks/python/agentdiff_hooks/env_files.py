"""Keeps `load_dotenv(override=True)` from putting back a URL that we have pointed at the recorder.

The proxy would still record those requests, but under their URL, which a replay without the env file does not have.
"""

from __future__ import annotations

import os

from .settings import setting
from .wrapping import wrap_on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wrapping import Function


def install() -> None:
    wrap_on_import("dotenv.main", "DotEnv.set_as_environment_variables", _load)


def _load(original: Function, *args: Any, **options: Any) -> Any:
    before = dict(os.environ)
    result = original(*args, **options)
    for name, url in setting("redirected").items():
        # Another URL is the agent's own choice, and stays.
        if name in before and os.environ.get(name) == url:
            os.environ[name] = before[name]
    return result
