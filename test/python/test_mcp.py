"""The hook that finds a Python agent's MCP servers, and leaves its other children alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLI = ["node", str(ROOT / "dist/cli.cjs")]
BASELINE = "baselines/default.envelope.json"
ENV = {"PATH": os.environ["PATH"]}

OFFICIAL = f"""
import asyncio, mcp, sys
async def main():
    server = mcp.StdioServerParameters(command=sys.executable, args=[{str(ROOT / "test/python/agents/mcp_shop.py")!r}])
    async with mcp.Client(server) as client:
        print((await client.call_tool("refund", {{"amount": 20}})).structured_content)
asyncio.run(main())
"""

HAND_WRITTEN = """
import json, subprocess
server = subprocess.Popen(["./shop"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def ask(method, **params):
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
    return server.stdout.readline()
ask("initialize", protocolVersion="2025-06-18")
print(json.loads(ask("tools/call", name="refund", arguments={"amount": 20}))["result"])
print(repr(ask("tools/call", name="crash")), server.wait())
"""

OTHER_CHILDREN = """
import asyncio, gc, os, subprocess
def start(script, **options):
    return subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
opening = b'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}\\n'
seen = []
for data in [bytes(range(256)) * 9000, b"Content-Length: 90\\r\\n\\r\\n" + opening, opening.replace(b'"2025-06-18"', b"1")]:
    child = start("cat; exit 4")
    seen.append((child.communicate(data)[0] == data, child.returncode))
child = start("echo done", bufsize=0)
child.wait()
try:
    child.stdin.write(b"{")
except BrokenPipeError:
    seen.append(child.stdout.read())
child = start("exec yes")
child.stdout.readline()
child.stdout.close()
seen.append(child.wait())
seen.append(subprocess.run(["cat"], input=b"abc", capture_output=True).stdout)
# A child that only the garbage collector closes must still see its input end.
child = start("exec cat")
child.stdin.write(b"never flushed")
output, child.cycle, child.stdout = child.stdout, child, None
del child
gc.collect()
subprocess._active.clear()
gc.collect()
seen.append(output.read() in (b"", b"never flushed"))
async def main():
    child = await asyncio.create_subprocess_exec("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return await child.communicate(b"{}\\n" + opening)
seen.append(asyncio.run(main()))
print(seen)
if "AGENTDIFF_TRACE_FILE" in os.environ:
    with open(os.environ["AGENTDIFF_TRACE_FILE"], "w") as trace:
        trace.write('[{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Done."}]')
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(source):
    Path("agent.py").write_text(source)
    subprocess.run([*CLI, "record", "--runs", "1", "--", sys.executable, "agent.py"], env=ENV, check=True)
    return json.loads(Path(BASELINE).read_text())["runs"][0]


def replay():
    done = subprocess.run([*CLI, "replay", BASELINE, "--rerun", "--json"], env=ENV, capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert (report["status"], report["changed_output"]) == ("pass", None), report
    return done.stderr


def test_the_official_client_is_replayed_and_its_tool_does_not_run():
    run = record(OFFICIAL)
    assert run["final_output"] == {"result": "{'result': 20.0}"}
    [step] = run["steps"]
    assert (step["name"], step["input_payload"], step["metadata"]["read_only"]) == ("refund", {"amount": 20}, False)
    assert "not compared" not in replay()
    assert Path("ledger").read_text() == "20.0\n"


def test_a_hand_written_client_replays_a_crash_with_no_server_installed():
    Path("shop").write_text(f"#!/bin/sh\nexec node {ROOT}/test/capture/agents/mcp-shop.mjs\n")
    Path("shop").chmod(0o755)
    run = record(HAND_WRITTEN)
    assert run["final_output"]["result"].endswith("'' 7")
    assert [(step["name"], step["status"]) for step in run["steps"]] == [("refund", "success"), ("crash", "error")]
    Path("shop").unlink()
    assert "is not installed here" in replay()


def test_other_children_behave_as_without_the_hook():
    run = record(OTHER_CHILDREN)
    alone = subprocess.run([sys.executable, "agent.py"], env=ENV, capture_output=True, text=True, check=True).stdout
    assert alone.startswith("[(True, 4), (True, 4), (True, 4), b'done\\n', -13, b'abc'")
    assert run["final_output"] == {"result": alone.strip()}
    assert json.loads(Path("baselines/default.cassette.json").read_text())["exchanges"] == []
