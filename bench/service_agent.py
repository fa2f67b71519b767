"""A refund service on FastAPI and the openai SDK, for service.mjs. Its port is the first argument."""

import sys
from typing import Any

import uvicorn
from fastapi import FastAPI
from openai import AsyncOpenAI

app = FastAPI()
client = AsyncOpenAI()
sessions: dict[str, list[Any]] = {}


@app.get("/")
async def health() -> str:
    return "up"


@app.post("/")
async def chat(turn: dict[str, str]) -> dict[str, str | None]:
    messages = sessions.setdefault(turn["session"], [{"role": "system", "content": "You handle refunds."}])
    messages.append({"role": "user", "content": turn["text"]})
    while True:
        message = (await client.chat.completions.create(model="gpt-4o-mini", messages=messages)).choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return {"reply": message.content}
        messages += [{"role": "tool", "tool_call_id": call.id, "content": "ok"} for call in message.tool_calls]


uvicorn.run(app, port=int(sys.argv[1]))
