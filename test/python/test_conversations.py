"""A FastAPI service and an async function hold a conversation through the built CLI."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

CLI = ["node", str(Path(__file__).resolve().parents[2] / "dist/cli.cjs")]
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
AGENT = """
from openai import AsyncOpenAI

client = AsyncOpenAI()

async def chat(messages):
    print("thinking", end="")
    return (await client.chat.completions.create(model="gpt-4o-mini", messages=messages)).choices[0].message.content
"""
SERVICE = """
import json
from fastapi import BackgroundTasks, FastAPI
from fastapi.responses import StreamingResponse
from agent import chat

app, sessions = FastAPI(), {}

@app.post("/chat/{session}")
async def turn(session: str, body: dict, later: BackgroundTasks):
    history = sessions.setdefault(session, [])
    history.append({"role": "user", "content": body["text"]})
    history.append({"role": "assistant", "content": await chat(history)})
    later.add_task(chat, [{"role": "user", "content": "Give it a title."}])
    events = (f"data: {json.dumps({'delta': letter})}\\n\\n" for letter in history[-1]["content"])
    return StreamingResponse(events, media_type="text/event-stream")
"""
CONFIG = """
[service]
command = "python -m uvicorn app:app --port {{port}}"
url = "http://127.0.0.1:{{port}}/chat/{{session}}"
body = { text = "{{input}}" }
output = "delta"

[scenario.served]
turns = ["Héllo.", "Yes."]

[scenario.called]
agent = "agent.py:chat"
turns = ["Héllo.", "Yes."]
"""


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        message = {"role": "assistant", "content": f"{len(messages)} from {messages[0]['content']}"}
        body = json.dumps({"model": "gpt-4o-mini", "choices": [{"message": message}]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def model_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.mark.parametrize(("name", "turns_of_steps"), [("served", [1, 1, 2, 2]), ("called", [1, 2])])
def test_a_conversation_is_recorded_and_replays_with_no_key(tmp_path, model_url, name, turns_of_steps):
    for file, text in {"agent.py": AGENT, "app.py": SERVICE, "agentdiff.toml": CONFIG}.items():
        (tmp_path / file).write_text(text, "utf-8")
    live = {"PATH": PATH, "OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "a-key-of-no-known-shape"}
    subprocess.run([*CLI, "record", name, "--runs", "1"], cwd=tmp_path, env=live, check=True)

    [run] = json.loads((tmp_path / f"baselines/{name}.envelope.json").read_text("utf-8"))["runs"]
    assert [turn["reply"] for turn in run["metadata"]["dialogue"]] == ["1 from Héllo.", "3 from Héllo."]
    assert [step["metadata"]["turn"] for step in run["steps"]] == turns_of_steps
    subprocess.run([*CLI, "check", name, "--offline"], cwd=tmp_path, env={"PATH": PATH}, check=True)
