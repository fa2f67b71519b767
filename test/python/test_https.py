"""Real HTTP clients, unchanged, through the built CLI's forward proxy and the hook that Python loads."""

import json
import os
import socketserver
import subprocess
import sys
from pathlib import Path
from threading import Thread

import pytest
from shop_server import AWS_SECRET, HOST, Shop

ROOT = Path(__file__).resolve().parents[2]
AGENTS = ROOT / "test/python/agents"
CLI = ["node", str(ROOT / "dist/cli.cjs")]
BASELINE = "baselines/default.envelope.json"
AWS_KEYS = {"AWS_ACCESS_KEY_ID": "an-id-of-no-known-shape", "AWS_SECRET_ACCESS_KEY": AWS_SECRET}
CHAT = "/chat/completions"
CONVERSE = "/model/amazon.nova-lite-v1%3A0/converse"
MAIN_CLIENTS = ["requests", "httpx", "aiohttp", "urllib", "boto3", "stripe"]
OTHER_CLIENTS = [
    *("requests-without-env", "httpx-without-env", "httpx-async", "httpx2-without-env", "httpx2-async"),
    *("aiohttp-with-env", "aiohttp-plain", "urllib3", "http-client", "httplib2", "httplib2-plain"),
]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Shop(tmp_path) as server:
        yield server
        server.shutdown()


def agentdiff(*args, **env):
    base = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(AGENTS),
        "HOME": os.getcwd(),
        "AWS_EC2_METADATA_DISABLED": "true",
        "SHOP_URL": f"https://{HOST}",
    }
    return subprocess.run([*CLI, *args], env={**base, **env}, capture_output=True, text=True)


def record(shop, agent, *args, **env):
    """Returns the recorded exchanges. The shop is the company's proxy, and has the company's root."""
    proxy = f"http://{shop.address}"
    company = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NODE_EXTRA_CA_CERTS": str(shop.root)}
    done = agentdiff("record", "--runs", "1", "--", "python", str(AGENTS / agent), *args, **company, **env)
    assert done.returncode == 0, done.stderr
    assert not any(AWS_SECRET in path.read_text() for path in Path().rglob("*.json"))
    return json.loads(Path("baselines/default.cassette.json").read_text())["exchanges"]


def replay(*command, **env):
    done = agentdiff("replay", BASELINE, "--json", *(["--", *command] if command else ["--rerun"]), **env)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def assert_replays(shop, requests, **env):
    """The replay gets no keys, no proxy and no root, but could reach the shop by its address."""
    shop.paths.clear()
    report = replay(**env)
    assert (report["passed"], report["replayed_requests"], report["changed_output"]) == (True, requests, None), report
    assert shop.paths == []


def test_each_client_is_recorded_and_replayed_and_its_changed_request_is_named(shop):
    url = f"https://{shop.address}"
    record(shop, "paying_agent.py", *MAIN_CLIENTS, SHOP_URL=url, **AWS_KEYS)
    assert shop.paths == [CHAT, *(f"/pay/{name}" for name in MAIN_CLIENTS[:4]), "/", "/v1/refunds", "/v1/refunds"]
    assert shop.signed == 1
    assert_replays(shop, 8, SHOP_URL=url)
    for name in MAIN_CLIENTS:
        report = replay("python", str(AGENTS / "paying_agent.py"), name, SHOP_URL=url, AMOUNT="2000")
        [cause] = report["miss"]["causes"]
        assert (report["passed"], str(cause["old_value"]), str(cause["new_value"])) == (False, "20", "2000"), name
    assert shop.paths == []


def test_clients_that_ignore_the_variables_are_recorded_and_look_up_no_name(shop):
    record(shop, "paying_agent.py", *OTHER_CLIENTS)
    assert shop.paths == [CHAT, *(f"/pay/{name}" for name in OTHER_CLIENTS)]
    assert_replays(shop, 1 + len(OTHER_CLIENTS))


def test_an_env_file_that_overrides_our_variables_changes_nothing(shop):
    proxy = {name: f"http://{shop.address}" for name in ("HTTPS_PROXY", "https_proxy")}
    variables = {**proxy, "SSL_CERT_FILE": shop.root, "REQUESTS_CA_BUNDLE": shop.root, "OPENAI_BASE_URL": f"https://{HOST}/v1"}
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    record(shop, "paying_agent.py", "requests", "urllib")
    assert shop.paths == [f"/v1{CHAT}", "/pay/requests", "/pay/urllib"]
    # CI has no such file, and must still find the model's call in the recording.
    Path(".env").unlink()
    assert_replays(shop, 3)


def test_bedrock_accepts_the_signature_at_an_endpoint_from_a_variable_or_in_code(shop):
    endpoint = {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": f"https://{shop.address}"}
    record(shop, "bedrock_agent.py", f"https://{HOST}", **endpoint, **AWS_KEYS)
    assert (shop.paths, shop.signed) == ([CHAT, CONVERSE, CONVERSE], 2)
    assert_replays(shop, 3, **endpoint)


def test_bedrock_accepts_the_signature_at_an_endpoint_from_the_config(shop):
    Path("agentdiff.toml").write_text(f'[capture.upstreams]\nAWS_ENDPOINT_URL_BEDROCK_RUNTIME = "https://{shop.address}"\n')
    record(shop, "bedrock_agent.py", **AWS_KEYS)
    assert (shop.paths, shop.signed) == ([CHAT, CONVERSE], 1)
    assert_replays(shop, 2)


def test_the_agents_own_servers_its_database_and_the_rest_of_python_are_left_alone(shop):
    class Greeter(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"ready")

    with socketserver.TCPServer(("127.0.0.1", 0), Greeter) as database:
        Thread(target=database.serve_forever, args=[0.01], daemon=True).start()
        ports = {"DATABASE_PORT": str(database.server_address[1]), "SHOP_PORT": str(shop.server_port)}
        assert len(record(shop, "serving_agent.py", **ports)) == 1
        assert_replays(shop, 1, **ports)
        database.shutdown()
    assert Path("served").read_text() == "xxxx"
