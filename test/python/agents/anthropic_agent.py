"""A tool loop on Anthropic's messages API. usage: anthropic_agent.py [stream]"""

import sys
from typing import Any

from anthropic import Anthropic
from anthropic.types import Message, ToolParam
from refund_story import MODEL, PROMPT, TASK, TOOLS, call_tool, schema_of

DEFINITIONS: list[ToolParam] = [
    {"name": tool.__name__, "description": tool.__doc__ or "", "input_schema": schema_of(tool)} for tool in TOOLS
]


def run(task: str, stream: bool = False) -> str:
    client = Anthropic()
    messages: list[Any] = [{"role": "user", "content": task}]
    while True:
        reply = ask(client, messages, stream)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            content, failed = call_tool(call.name, call.input)
            results.append({"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": failed})
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


def ask(client: Anthropic, messages: list[Any], stream: bool) -> Message:
    if not stream:
        return client.messages.create(model=MODEL, max_tokens=1024, system=PROMPT, messages=messages, tools=DEFINITIONS)
    with client.messages.stream(
        model=MODEL, max_tokens=1024, system=PROMPT, messages=messages, tools=DEFINITIONS
    ) as events:
        return events.get_final_message()


if __name__ == "__main__":
    print(run(TASK, stream="stream" in sys.argv[1:]))
