"""A refund agent that knows nothing of agentdiff, and needs no package."""

import json
import os
import sys
import uuid
from pathlib import Path
from typing import Any, Callable
from urllib.request import Request, urlopen

TOOLS: dict[str, Callable[..., object]] = {
    "get_order": lambda order: {"order": order, "total": 20},
    # The receipt differs on every run. Recording several runs shows that, so a replay does not mind.
    "refund": lambda order, amount: {"refunded": amount, "receipt": str(uuid.uuid4())},
}
PARAMETERS = {
    "get_order": {"order": {"type": "string"}},
    "refund": {"order": {"type": "string"}, "amount": {"type": "number"}},
}


def ask(messages: list[dict[str, Any]]) -> dict[str, Any]:
    tools = [
        {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}
        for name, properties in PARAMETERS.items()
    ]
    request = Request(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
        json.dumps({"model": "gpt-4o-mini", "messages": messages, "tools": tools}).encode(),
        {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
    )
    with urlopen(request) as response:
        return dict(json.load(response)["choices"][0]["message"])


def run(task: str = "Refund order O-7781.") -> str:
    prompt = Path(__file__).with_name("prompt.txt").read_text("utf-8")
    messages: list[dict[str, Any]] = [{"role": "system", "content": prompt}, {"role": "user", "content": task}]
    while True:
        message = ask(messages)
        messages.append(message)
        if not message.get("tool_calls"):
            return str(message["content"])
        for call in message["tool_calls"]:
            result = TOOLS[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


if __name__ == "__main__":
    print(run(*sys.argv[1:]))
