"""Calls no model: tells the story as spans in OpenTelemetry's GenAI conventions."""

import json
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import StatusCode, Tracer
from refund_story import MODEL, PROMPT, STORY, TASK, call_tool


def run(tracer: Tracer) -> str:
    messages: list[dict[str, Any]] = [{"role": "user", "parts": [text_part(TASK)]}]
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "refunds"}
    with tracer.start_as_current_span("invoke_agent refunds", attributes=attributes):
        for number, turn in enumerate(STORY["turns"]):
            calls = [
                {"type": "tool_call", "id": f"call_{number}_{index}", "name": call["name"], "arguments": call["args"]}
                for index, call in enumerate(turn.get("calls", []))
            ]
            reply = {"role": "assistant", "parts": calls or [text_part(turn["answer"])]}
            chat(tracer, messages, {**reply, "finish_reason": "tool_call" if calls else "stop"}, turn["usage"])
            messages += [reply, *(execute_tool(tracer, call) for call in calls)]
    return str(STORY["turns"][-1]["answer"])


def text_part(content: str) -> dict[str, str]:
    return {"type": "text", "content": content}


def chat(tracer: Tracer, messages: list[dict[str, Any]], reply: dict[str, Any], usage: dict[str, int]) -> None:
    attributes: dict[str, Any] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": MODEL,
        "gen_ai.system_instructions": json.dumps([text_part(PROMPT)]),
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.output.messages": json.dumps([reply]),
        "gen_ai.usage.input_tokens": usage["input"],
        "gen_ai.usage.cache_read.input_tokens": usage["cached"],
        "gen_ai.usage.output_tokens": usage["output"],
    }
    tracer.start_span(f"chat {MODEL}", attributes=attributes).end()


def execute_tool(tracer: Tracer, call: dict[str, Any]) -> dict[str, Any]:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call["name"],
        "gen_ai.tool.call.id": call["id"],
        "gen_ai.tool.call.arguments": json.dumps(call["arguments"]),
    }
    with tracer.start_as_current_span(f"execute_tool {call['name']}", attributes=attributes) as span:
        content, failed = call_tool(call["name"], call["arguments"])
        if failed:
            span.set_attribute("error.type", "ValueError")
            span.set_status(StatusCode.ERROR, content.removeprefix("Error: "))
        else:
            span.set_attribute("gen_ai.tool.call.result", content)
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call["id"], "response": content}]}


if __name__ == "__main__":
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    print(run(provider.get_tracer("refunds")))
