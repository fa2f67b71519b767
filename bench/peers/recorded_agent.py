"""agentrial judges an agent, not a file. This gives it a recorded trace as an agent's output."""

import json
from pathlib import Path
from typing import Any

from agentrial.types import AgentInput, AgentMetadata, AgentOutput, StepType, TrajectoryStep

Trace = dict[str, Any]


def cost_of(trace: Trace) -> float:
    return float(trace.get("total_tokens", {}).get("estimated_cost_usd", 0))


def as_output(trace: Trace) -> AgentOutput:
    steps = [
        TrajectoryStep(i, StepType.TOOL_CALL, step["name"], step["input_payload"], step["output_payload"])
        for i, step in enumerate(trace["steps"])
    ]
    return AgentOutput("", steps, AgentMetadata(cost=cost_of(trace)), success=trace.get("success", True))


def from_file(request: AgentInput) -> AgentOutput:
    return as_output(json.loads(Path(request.query).read_text()))
