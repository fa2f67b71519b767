"""The cassettes of the pytest fixture, with real clients in a pytest of its own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from shop_server import HOST, Shop

ROOT = Path(__file__).resolve().parents[2]
KEY = "sk-proj-" + "aB3" * 14

AGENT = """
import openai
from agentdiff_sdk import tool

client, async_client = openai.OpenAI(max_retries=0), openai.AsyncOpenAI(max_retries=0)
paid = []

@tool
def pay(order):
    paid.append(order)

def run(text):
    messages = [{"role": "user", "content": text}]
    reply = client.chat.completions.create(model="m", messages=messages)
    pay(text)
    return [*messages, reply.choices[0].message]
"""
TESTS = """
import asyncio, os, socket, urllib.request
import pytest
from agent import async_client, paid, run

LIVE = "LIVE" in os.environ

@pytest.fixture(scope="module")
def warm():
    if LIVE:
        run("This leaves a connection in the pool.")

@pytest.fixture
def messages(word):
    try:
        return run(word)
    except Exception:
        return [{"role": "user", "content": word}, {"role": "assistant", "content": "Hello back."}]

@pytest.mark.parametrize("word", [os.environ.get("WORD", "one"), "two"], ids=["a", "b"])
def test_refund(warm, messages, word, agentdiff):
    assert messages[-1] and (word in paid) == LIVE

def test_async(agentdiff):
    reply = asyncio.run(async_client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi."}]))
    agentdiff.expect([{"role": "user", "content": "Hi."}, reply.choices[0].message]).output_contains("Hello")

def test_own_port(agentdiff):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="refused"):
            urllib.request.urlopen(f"http://127.0.0.1:{unused.getsockname()[1]}")

def test_unrelated():
    assert ("OPENAI_API_KEY" in os.environ) == LIVE
    if LIVE:
        run("Unrelated.")
"""


def test_each_test_replays_with_no_key_and_a_swallowed_miss_fails(tmp_path):
    shop = Shop(tmp_path)
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "conftest.py").write_text("import agent")
    (tmp_path / "test_shop.py").write_text(TESTS)
    shared = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT / "integrations/python"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "AGENTDIFF_BIN": shlex.join(["node", str(ROOT / "dist/cli.cjs")]),
        "OPENAI_BASE_URL": f"https://{HOST}/v1",
    }

    def pytest(**env):
        command = [sys.executable, "-m", "pytest", "-p", "agentdiff_pytest"]
        done = subprocess.run(command, cwd=tmp_path, env={**shared, **env}, capture_output=True, text=True)
        return done.stdout + done.stderr

    output = pytest(LIVE="1", OPENAI_API_KEY=KEY, HTTPS_PROXY=f"http://{shop.address}", SSL_CERT_FILE=str(shop.root))
    assert "5 passed in" in output, output
    cassettes = {path.name: path.read_text() for path in (tmp_path / "__trajectories__/test_shop.py").iterdir()}
    assert sorted(cassettes) == [f"test_{name}.cassette.json" for name in ("async", "refund[a]", "refund[b]")]
    first = json.loads(cassettes["test_refund[a].cassette.json"])
    assert len(first["exchanges"]) == 2 and KEY not in str(cassettes)

    output = pytest(CI="1", WORD="three")
    assert "1 failed, 4 passed in" in output, output
    assert "three" in output and "without OPENAI_API_KEY" in output
    assert len(shop.paths) == 5
