"""The task, prompt and tools that every agent here shares."""

import inspect
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

STORY = json.loads((Path(__file__).resolve().parents[3] / "fixtures/generators/story.json").read_text("utf-8"))
MODEL: str = STORY["model"]
TASK: str = STORY["task"]
PROMPT: str = os.environ.get("PROMPT", STORY["instructions"])


def lookup_order(order_id: str) -> dict[str, Any]:
    """Find an order."""
    return _outcome("lookup_order", order_id=order_id)


def lookup_customer(email: str) -> dict[str, Any]:
    """Find a customer."""
    return _outcome("lookup_customer", email=email)


def issue_refund(order_id: str, amount: int, method: str) -> dict[str, Any]:
    """Refund an order to a card or as credit."""
    return _outcome("issue_refund", order_id=order_id, amount=amount, method=method)


TOOLS: list[Callable[..., dict[str, Any]]] = [lookup_order, lookup_customer, issue_refund]


def schema_of(tool: Callable[..., Any]) -> dict[str, Any]:
    properties = {
        name: {"type": "integer" if parameter.annotation is int else "string"}
        for name, parameter in inspect.signature(tool).parameters.items()
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def call_tool(name: str, args: dict[str, Any]) -> tuple[str, bool]:
    """The text for the model, and whether the tool failed."""
    [tool] = [tool for tool in TOOLS if tool.__name__ == name]
    try:
        return json.dumps(tool(**args)), False
    except ValueError as error:
        return f"Error: {error}", True


def _outcome(name: str, **args: Any) -> dict[str, Any]:
    for turn in STORY["turns"]:
        for call in turn.get("calls", []):
            if call["name"] == name and call["args"] == args:
                if "error" in call:
                    raise ValueError(call["error"])
                return dict(call["result"])
    raise ValueError("not found")
