"""A tool loop on OpenAI's chat API. usage: openai_agent.py [stream]"""

import json
import sys
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam
from refund_story import MODEL, PROMPT, TASK, TOOLS, call_tool, schema_of

DEFINITIONS: list[ChatCompletionFunctionToolParam] = [
    {
        "type": "function",
        "function": {"name": tool.__name__, "description": tool.__doc__ or "", "parameters": schema_of(tool)},
    }
    for tool in TOOLS
]


def run(task: str, stream: bool = False) -> list[Any]:
    client = OpenAI()
    messages: list[Any] = [{"role": "system", "content": PROMPT}, {"role": "user", "content": task}]
    while True:
        reply = ask(client, messages, stream)
        messages.append(reply)
        if not reply.tool_calls:
            return messages
        for call in reply.tool_calls:
            content, _ = call_tool(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})


def ask(client: OpenAI, messages: list[Any], stream: bool) -> Any:
    if not stream:
        return client.chat.completions.create(model=MODEL, messages=messages, tools=DEFINITIONS).choices[0].message
    with client.chat.completions.stream(
        model=MODEL, messages=messages, tools=DEFINITIONS, stream_options={"include_usage": True}
    ) as events:
        return events.get_final_completion().choices[0].message


if __name__ == "__main__":
    print(run(TASK, stream="stream" in sys.argv[1:])[-1].content)
