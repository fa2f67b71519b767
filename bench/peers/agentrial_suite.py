"""A suite for `agentrial run`: the steps of b.json must have the tools and arguments of those in a.json."""

from agentrial.types import AgentInput, StepExpectation, Suite, TestCase
from recorded_agent import from_file

expectations = [
    StepExpectation(step.step_index, expected_tool=step.name, params_contain=step.parameters)
    for step in from_file(AgentInput("a.json")).steps
]
suite = Suite(
    name="bench",
    agent="recorded_agent.from_file",
    cases=[TestCase("same steps", AgentInput("b.json"), step_expectations=expectations)],
)
