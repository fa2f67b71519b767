"""Real clients, unchanged, through the built CLI on the scripted model."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
AGENTS = ROOT / "test/python/agents"
CLI = ["node", str(ROOT / "dist/cli.cjs")]
BASELINE = "baselines/default.envelope.json"
KEY = "a-key-of-no-known-shape"
TOOLS = ["lookup_customer", "lookup_order", "issue_refund", "issue_refund"]
ENV = {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "PYTHONPATH": os.pathsep.join([str(AGENTS), str(ROOT / "integrations/python")]),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(*args):
    urls = "OPENAI_BASE_URL=$MODEL_URL/v1 ANTHROPIC_BASE_URL=$MODEL_URL"
    line = f"{urls} {shlex.join([*CLI, 'record', '--runs', '1', *args])}"
    env = {**ENV, "OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    subprocess.run(["node", ROOT / "fixtures/generators/run.mjs", "sh", "-c", line], env=env, check=True)
    assert not any(KEY in path.read_text() for path in Path().rglob("*.json"))
    return json.loads(Path(BASELINE).read_text())["runs"][0]


def replay(**env):
    done = subprocess.run([*CLI, "replay", BASELINE, "--rerun", "--json"], env={**ENV, **env}, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def assert_tells_the_story(run):
    tools = [step for step in run["steps"] if step["step_type"] == "tool_call"]
    assert sorted(step["name"] for step in tools) == sorted(TOOLS)
    assert tools[3]["input_payload"] == {"order_id": "A-1001", "amount": 20, "method": "credit"}
    assert len(run["steps"]) == 8
    assert (run["total_tokens"]["total_tokens"], run["final_output"]) == (1100, {"result": "Refunded 20 as store credit."})


@pytest.mark.parametrize(
    "line", ["openai", "openai stream", "anthropic", "anthropic stream", "langgraph", "langgraph traced"]
)
def test_a_client_is_recorded_and_replays_with_no_model_and_no_key(line):
    name, *args = line.split()
    assert_tells_the_story(record("--", "python", str(AGENTS / f"{name}_agent.py"), *args))
    report = replay()
    assert (report["passed"], report["replayed_requests"], report["changed_output"]) == (True, 4, None), report


def test_the_opentelemetry_exporter_alone_gives_a_trace():
    assert_tells_the_story(record("--", "python", str(AGENTS / "spans_only_agent.py")))


def test_a_function_that_returns_its_state_is_recorded_and_a_changed_prompt_is_named():
    assert_tells_the_story(record("langgraph_agent:run", "--input", "Refund order A-1001."))
    assert replay()["passed"]
    [cause] = replay(PROMPT="Be generous.")["miss"]["causes"]
    assert (cause["subject"], cause["new_value"]) == ("the system prompt", "Be generous.")


def test_a_wrapped_tool_does_not_run_in_a_replay():
    Path("wrapped.py").write_text(
        """
import os, random
from agentdiff_sdk import step, tool

@step
def rate():
    return (1.0, random.random())

@tool
async def pay(amount, password):
    open("paid", "w").close()
    raise KeyError(amount)

async def run(amount):
    try:
        await pay(amount * int(os.environ.get("FACTOR", 1)), password="hunter2")
    except KeyError as error:
        return f"{error!r} at {rate()}"
"""
    )
    run = record("wrapped:run", "--input", '{"amount": 20}')
    assert [(step["name"], step["input_payload"], step["status"]) for step in run["steps"]] == [
        ("pay", {"amount": 20, "password": "[REDACTED]"}, "error"),
        ("rate", {}, "success"),
    ]
    Path("paid").unlink()
    report = replay()
    assert (report["passed"], report["changed_output"]) == (True, None)
    assert replay(FACTOR="100")["miss"]["causes"][0]["new_value"] == 2000
    assert not Path("paid").exists()


def test_the_example_runs_with_no_key():
    agent = str(ROOT / "examples/python/agent.py")
    subprocess.run(["node", ROOT / "examples/with-model.mjs", *CLI, "record", "--", "python", agent], env=ENV, check=True)
    assert replay()["replayed_requests"] == 3
