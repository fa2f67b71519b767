"""Posts a payment to SHOP_URL with each of the named clients, and prints the answers. usage: paying_agent.py CLIENT..."""

import asyncio
import json
import os
import sys
from typing import Any
from urllib.parse import urlsplit

from shop_model import ask_model

SHOP = os.environ["SHOP_URL"]
AMOUNT = int(os.environ.get("AMOUNT", 20))
BODY = json.dumps({"amount": AMOUNT}).encode()


def with_requests(url: str, trust_env: bool = True) -> Any:
    import requests

    session = requests.Session()
    session.trust_env = trust_env
    return session.post(url, data=BODY).json()


def with_httpx(url: str, package: str = "httpx", **options: Any) -> Any:
    return __import__(package).Client(**options).post(url, content=BODY).json()


async def with_async_httpx(url: str, package: str) -> Any:
    httpx = __import__(package)
    async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(trust_env=False)) as client:
        return (await client.post(url, content=BODY)).json()


async def with_aiohttp(url: str, **options: Any) -> Any:
    import aiohttp

    async with aiohttp.ClientSession(**options) as session, session.post(url, data=BODY) as response:
        return await response.json()


def with_urllib(url: str) -> Any:
    from urllib.request import urlopen

    return json.load(urlopen(url, BODY))


def with_urllib3(url: str) -> Any:
    import urllib3

    return json.loads(urllib3.PoolManager().request("POST", url, body=BODY).data)


def with_http_client(url: str) -> Any:
    from http.client import HTTPSConnection

    connection = HTTPSConnection(urlsplit(url).netloc)
    connection.request("POST", urlsplit(url).path, BODY)
    return json.load(connection.getresponse())


def with_httplib2(url: str) -> Any:
    import httplib2

    return json.loads(httplib2.Http().request(url, "POST", BODY)[1])


def with_boto3(_url: str) -> Any:
    import boto3

    table = boto3.client("dynamodb", endpoint_url=SHOP, region_name="us-east-1")
    return table.put_item(TableName="payments", Item={"amount": {"N": str(AMOUNT)}})["Attributes"]


def with_stripe(_url: str) -> Any:
    import stripe

    client = stripe.StripeClient("a-key-of-no-known-shape", base_addresses={"api": SHOP})
    return [client.v1.refunds.create({"charge": charge, "amount": AMOUNT}).id for charge in ("ch_1", "ch_2")]


CLIENTS = {
    "requests": with_requests,
    "requests-without-env": lambda url: with_requests(url, trust_env=False),
    "httpx": with_httpx,
    "httpx-without-env": lambda url: with_httpx(url, trust_env=False),
    "httpx-async": lambda url: asyncio.run(with_async_httpx(url, "httpx")),
    "httpx2-without-env": lambda url: with_httpx(url, "httpx2", trust_env=False),
    "httpx2-async": lambda url: asyncio.run(with_async_httpx(url, "httpx2")),
    "aiohttp": lambda url: asyncio.run(with_aiohttp(url)),
    "aiohttp-with-env": lambda url: asyncio.run(with_aiohttp(url, trust_env=True)),
    "aiohttp-plain": lambda url: asyncio.run(with_aiohttp(url.replace("https:", "http:"))),
    "urllib": with_urllib,
    "urllib3": with_urllib3,
    "http-client": with_http_client,
    "httplib2": with_httplib2,
    "httplib2-plain": lambda url: with_httplib2(url.replace("https:", "http:")),
    "boto3": with_boto3,
    "stripe": with_stripe,
}

if __name__ == "__main__":
    if os.path.exists(".env"):
        from dotenv import load_dotenv

        load_dotenv(".env", override=True)
    ask_model()
    print(json.dumps({name: CLIENTS[name](f"{SHOP}/pay/{name}") for name in sys.argv[1:]}))
