"""The `agentdiff` fixture for pytest. The agentdiff CLI decides each assertion, and records and replays each test."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

from .assertions import Agentdiff, TraceExpectation
from .cassettes import UPDATE_FLAG, Cassettes, name_of

__all__ = ["Agentdiff", "TraceExpectation"]
__tracebackhide__ = True


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("agentdiff").addoption(
        UPDATE_FLAG, action="store_true", help="run the tests that use agentdiff live, and write their files anew"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    """A conftest.py may import the agent, so the cassettes are at work before it loads."""
    cassettes = Cassettes.of(early_config, early_config.known_args_namespace.update_trajectories)
    with cassettes.stand_ins_for(early_config.rootpath):
        yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_cassette: agentdiff neither records nor replays this test")
    Cassettes.of(config, config.getoption(UPDATE_FLAG))


@pytest.fixture
def agentdiff(request: pytest.FixtureRequest) -> Agentdiff:
    """Checks an agent's traces with `match_trajectory(trace)` and `expect(trace)`, and gives the test a cassette."""
    update = Cassettes.of(request.config, request.config.getoption(UPDATE_FLAG)).update
    return Agentdiff(request.path, name_of(request.node), update)
