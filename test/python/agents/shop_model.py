"""Only a run with a model call is recorded, so the agents that test other traffic make this one."""

import json
import os
from urllib.request import Request, urlopen


def ask_model() -> None:
    base_url = os.environ.get("OPENAI_BASE_URL") or os.environ["SHOP_URL"]
    body = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hello."}]})
    urlopen(Request(f"{base_url}/chat/completions", body.encode(), {"content-type": "application/json"})).read()
