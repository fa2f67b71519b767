"""The Python peers' verdicts. Each line of stdin is [gate, arguments...], and is answered by whether that blocks."""

import io
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from agentdiff import compare, parse_trace_data
from agentdiff.config import CliConfig
from agentdiff.engine.comparator import compare_envelope
from agentdiff.models.envelope import BaselineEnvelope
from agentdiff.testing.assertions import evaluate_gate
from agentrial.metrics.statistical import bootstrap_confidence_interval
from agentrial.reporters.json_report import compare_reports, export_json
from agentrial.runner import engine
from agentrial.snapshots import compare_with_snapshot, create_snapshot
from agentrial.types import AgentInput, AgentOutput, ExpectedOutput, Suite, SuiteResult, TestCase
from forkline.ci.commands import ci_diff
from recorded_agent import Trace, as_output, cost_of

Scenario = dict[str, list[Trace]]
COST_HEADROOM = 1.5


def agentdiff_pair(baseline: Trace, candidate: Trace, strict_tool_signatures: bool) -> bool:
    """What `agentdiff diff` does with one baseline run."""
    limits = CliConfig()
    report = compare(
        parse_trace_data(baseline), parse_trace_data(candidate), strict_tool_signatures=strict_tool_signatures
    )
    return not evaluate_gate(
        report, max_divergence=limits.max_divergence, max_cost_increase_pct=limits.max_cost_delta
    ).passed


def agentdiff_envelope(baseline: list[Trace], candidate: Trace, fitted: bool) -> bool:
    """What it does with an envelope. `fitted` allows as many loops and errors as the baseline has, and no more."""
    runs = [parse_trace_data(run) for run in baseline]
    limits: dict[str, Any] = {}
    if fitted:
        own = [compare(run, run) for run in runs]
        limits = {
            "max_loops": max(len(report.loops_detected) for report in own),
            "fail_on_identical_loops": not any(report.identical_call_loops for report in own),
            "max_wasted_effort": max(report.candidate_wei for report in own),
        }
    _, gate = compare_envelope(BaselineEnvelope.from_runs(runs), parse_trace_data(candidate), **limits)
    return not gate.passed


def forkline_diff(expected: object, actual: object) -> bool:
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        Path(folder, "expected").write_text(json.dumps(expected))
        Path(folder, "actual").write_text(json.dumps(actual))
        code: int = ci_diff(f"{folder}/expected", f"{folder}/actual")
    if code not in (0, 1):
        raise RuntimeError(f"forkline ci diff gave exit code {code}")
    return code == 1


def expecting(name: str, baseline: list[Trace]) -> TestCase:
    """The case that a user could write from the baseline: its constant tools and arguments, and a cap on cost."""
    # agentrial checks only the first call of a tool.
    first, *others = [{step["name"]: step["input_payload"] for step in reversed(run["steps"])} for run in baseline]
    tool_calls = [
        {
            "tool": tool,
            "params_contain": {k: v for k, v in args.items() if all(run[tool].get(k) == v for run in others)},
        }
        for tool, args in first.items()
        if all(tool in run for run in others)
    ]
    max_cost = COST_HEADROOM * max(map(cost_of, baseline))
    return TestCase(name, AgentInput(name), ExpectedOutput(tool_calls=tool_calls), max_cost=max_cost or None)


class Playback:
    """An agent that returns recorded runs in turn, and the clock on which each takes as long as it did."""

    def __init__(self, scenarios: list[Scenario], side: str, expectations: bool) -> None:
        self.runs = [iter(scenario[side]) for scenario in scenarios]
        # Expectations hold only what every baseline run did, and that goes for success too.
        self.ignore_success = [
            expectations and not all(run.get("success") for run in scenario["baseline"]) for scenario in scenarios
        ]
        self.now = 0.0
        self.played = 0

    def time(self) -> float:
        return self.now

    def __call__(self, request: AgentInput) -> AgentOutput:
        case = int(request.query)
        run = next(self.runs[case])
        output = as_output({**run, "success": True} if self.ignore_success[case] else run)
        self.now += run.get("total_latency_ms", 0) / 1000
        self.played += 1
        return output


def run_trials(scenarios: list[Scenario], side: str, expectations: bool) -> SuiteResult:
    agent = Playback(scenarios, side, expectations)
    cases = [
        expecting(str(i), scenario["baseline"]) if expectations else TestCase(str(i), AgentInput(str(i)))
        for i, scenario in enumerate(scenarios)
    ]
    trials = min(len(scenario[side]) for scenario in scenarios)
    # Its bootstrap intervals are only shown, never judged, and would take most of the benchmark's time.
    one_draw = partial(bootstrap_confidence_interval, n_iterations=1)
    with patch.multiple(engine, time=agent, bootstrap_confidence_interval=one_draw):
        result = engine.MultiTrialEngine(trials, show_progress=False).run_suite(agent, Suite("bench", "", cases=cases))
    # The engine takes an agent's exception for a failed trial.
    if agent.played != trials * len(cases):
        raise RuntimeError("a recorded run could not be played")
    return result


def agentrial_run(scenarios: list[Scenario], expectations: bool) -> bool:
    return not run_trials(scenarios, "candidate", expectations).passed


def agentrial_snapshot(scenarios: list[Scenario], expectations: bool) -> bool:
    snapshot = create_snapshot(run_trials(scenarios, "baseline", expectations))
    return not compare_with_snapshot(run_trials(scenarios, "candidate", expectations), snapshot).overall_passed


def agentrial_compare(scenarios: list[Scenario], expectations: bool) -> bool:
    current, baseline = (export_json(run_trials(scenarios, side, expectations)) for side in ("candidate", "baseline"))
    return any(case["status"] == "regression" for case in compare_reports(current, baseline)["comparisons"])


GATES: list[Callable[..., bool]] = [
    agentdiff_pair,
    agentdiff_envelope,
    forkline_diff,
    agentrial_run,
    agentrial_snapshot,
    agentrial_compare,
]

if __name__ == "__main__":
    by_name = {gate.__name__: gate for gate in GATES}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(by_name[name](*arguments)), flush=True)
