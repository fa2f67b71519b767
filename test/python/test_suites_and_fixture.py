"""A suite and a callable written for the real agentrial, and the pytest fixture in a pytest of its own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLI = ["node", str(ROOT / "dist/cli.cjs")]
ENV = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]), "PYTHONPATH": "."}

CALLABLE = """
from agentrial.types import AgentInput, AgentMetadata, AgentOutput, StepType, TrajectoryStep

def run(task):
    assert isinstance(task, AgentInput)
    amount = task.context.get("amount", 20)
    steps = [
        TrajectoryStep(0, StepType.LLM_CALL, "plan", output="Refund it.", tokens=30),
        TrajectoryStep(1, StepType.TOOL_CALL, "refund", {"amount": amount}, output="done"),
    ]
    return AgentOutput(f"{task.query}: {amount}", steps, AgentMetadata(total_tokens=30, cost=0.002, duration_ms=5))
"""
SUITE = """
suite: billing
agent: shop.run
trials: 2
threshold: 0.5
cases:
  - name: small
    input: O-1
    expected: &wanted
      output_contains: [O-1]
      tool_calls: [{tool: refund, params_contain: {amount: 20}}]
    steps: [{step_index: 1, expected_tool: refund, output_contains: [done]}]
    max_cost: 0.01
  - name: large
    input: {query: O-1, context: {amount: 2000}}
    expected: *wanted
"""
TEST = """
import os
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

class TestShop:
    def test_refund(self, agentdiff):
        call = {"id": "c", "name": "refund", "args": {"amount": int(os.environ.get("AMOUNT", 20)), "name": "é"}}
        run = [HumanMessage("Refund."), AIMessage("", tool_calls=[call]), ToolMessage("ok", tool_call_id="c"), AIMessage("Done.")]
        agentdiff.match_trajectory(run)
        agentdiff.expect(run).succeeded().called_tool("refund", name="é").never_called("mail").output_contains("Done")
        if os.environ.get("COST"):
            agentdiff.expect(run).cost_below(1)
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, **env):
    return subprocess.run(command, env={**ENV, **env}, capture_output=True, text=True)


def test_a_suite_gives_the_rates_that_agentrial_does_but_a_dead_case_fails_it():
    Path("shop.py").write_text(CALLABLE)
    Path("test_billing.yml").write_text(SUITE)
    assert run("agentrial", "run", "test_billing.yml", "-n", "2", "-o", "theirs.json").returncode == 0
    ours = run(*CLI, "run", "--json")
    assert ours.returncode == 1, ours.stderr
    theirs = json.loads(Path("theirs.json").read_text())["results"]
    for case, scenario in zip(theirs, json.loads(ours.stdout)["scenarios"], strict=True):
        rate = scenario["statistics"]["pass_rate"]
        assert (scenario["name"], rate["value"]) == (case["test_case"]["name"], case["pass_rate"])
        assert rate["upper"] == pytest.approx(case["pass_rate_ci"]["upper"], abs=1e-4)
        assert scenario["statistics"]["cost_usd"]["value"] == pytest.approx(case["mean_cost"])
    assert run(*CLI, "compare", "theirs.json", "--baseline", "theirs.json").returncode == 0


def test_the_fixture_keeps_a_baseline_for_each_test():
    Path("test_shop.py").write_text(TEST, "utf-8")

    def outcome(*flags, **env):
        env = {"PYTHONPATH": str(ROOT / "integrations/python"), "AGENTDIFF_BIN": shlex.join(CLI), **env}
        done = run("pytest", "-p", "agentdiff_pytest", "--tb=short", *flags, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **env)
        return done.stdout if done.returncode else "passed"

    assert "There is no baseline" in outcome(CI="true")
    assert outcome() == "passed"
    assert Path("__trajectories__/test_shop.py/TestShop.test_refund.envelope.json").is_file()
    assert "refund.amount: 20 -> 2000" in outcome(AMOUNT="2000")
    assert outcome("--update-trajectories", AMOUNT="2000") == "passed"
    assert "The cost is unknown" in outcome(AMOUNT="2000", CI="true", COST="1")
