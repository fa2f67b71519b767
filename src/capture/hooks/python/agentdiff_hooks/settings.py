"""Reads the settings that `hooks/settings.ts` describes."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The agent may change its variables later, so this one is read now.
_TEXT = os.environ.get("AGENTDIFF_HOOKS", "{}")
_settings: dict[str, Any] = {}


def setting(name: str) -> Any:
    if not _settings:
        # This takes longer to load than all the hooks, and many processes never need it.
        import json

        _settings.update(json.loads(_TEXT))
    return _settings.get(name)


def is_paused() -> bool:
    """A process that was attached to as it ran has a proxy only during a run."""
    return bool(_settings.get("is_paused"))


def change(**settings: Any) -> None:
    _settings.update(settings)
