// The official client talks to a scripted MCP server on HTTP, behind a variable of [capture.upstreams].
import type { ServerResponse } from "node:http";
import { SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, test, vi } from "vitest";
import { server } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { call, mcpRun, withClient } from "../support/mcp.js";
import { session } from "./agents/mcp-shop.mjs";

const EVENTS = { "content-type": "text/event-stream" };
const post = (url, body) =>
  fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

async function shop({ isModern = false, isJson = false, isOlder = false, token = "" } = {}) {
  inFolder({});
  const calls: string[] = [];
  const sessions = new Map();
  let latest: ServerResponse;
  const { url, requests } = await server(async ({ url, headers, body }, response) => {
    if (body.params?.name === "crash") latest = response;
    const start = () => session({ isModern, onCall: (name) => calls.push(name), crash: () => latest.destroy() });
    const event = (to) => (text) => void to.write(`event: message\r\ndata: ${text}\r\n\r\n`);
    const end = (status, head = {}) => void response.writeHead(status, head).end();
    if (url === "/mcp/register") return { client_id: "agent" };
    if (token && headers.authorization !== `Bearer ${token}`) return end(401, { "www-authenticate": "Bearer" });
    if (isOlder && !body) {
      const take = start();
      sessions.set("older", (message) => take(message, event(response)));
      return void response.writeHead(200, EVENTS).write("event: endpoint\ndata: /mcp/messages?session=1\n\n");
    }
    if (isOlder) return end(202) ?? void sessions.get("older")(body);
    const opens = isModern || /initialize$|discover/.test(body.method);
    const id = opens ? `session-${sessions.size}` : headers["mcp-session-id"];
    if (opens) sessions.set(id, start());
    if (!sessions.has(id)) return end(404);
    if (response.req.method === "GET") return void response.writeHead(200, EVENTS).flushHeaders();
    if (!body) return end(200);
    if (!body.method || body.id === undefined) return end(202) ?? void sessions.get(id)(body);
    const head = { "content-type": isJson ? "application/json" : "text/event-stream" };
    response.writeHead(200, { ...head, ...(!isModern && { "mcp-session-id": id }) });
    await sessions.get(id)(body, isJson ? (text) => response.write(text) : event(response));
    response.end();
  });
  const settings = { capture: { upstreams: { SHOP_URL: `${url}/mcp` } } };
  const run = (work, { action, transport, ...options } = {}) => {
    const Transport = isOlder ? SSEClientTransport : StreamableHTTPClientTransport;
    const connect = ({ SHOP_URL }) => withClient(new Transport(new URL(SHOP_URL), transport?.(SHOP_URL)), work, action);
    return mcpRun(connect, { settings, ...options });
  };
  return { calls, requests, settings, run };
}

test.each([{}, { isModern: true }, { isOlder: true }])(
  "a replay contacts no server, and checks the agent's answers: %o",
  async (kind) => {
    const { calls, requests, run } = await shop(kind);
    const work = async (client) => {
      const progress: number[] = [];
      const onprogress = ({ progress: done }) => progress.push(done);
      const { tools } = await client.listTools();
      const results = await Promise.all([
        call(client, "get_order"),
        call(client, "refund", { amount: 20 }, { onprogress }),
      ]);
      for (const name of ["fail", "unknown", "confirm"]) results.push(await call(client, name));
      const { contents } = await client.readResource({ uri: "shop://policy" });
      return { tools, results, progress, contents };
    };
    const recorded = await run(work);
    expect(recorded.result).toMatchObject({
      results: [
        "get_order {}",
        'refund {"amount":20}',
        "failed: Out of stock.",
        expect.stringMatching(/No such tool/),
        "kept",
      ],
      progress: [1],
    });
    expect(recorded.cassette.exchanges.every(({ kind }) => kind === "mcp")).toBe(true);
    const [{ cassette }, sent] = [recorded, requests.length];

    expect(await run(work, { cassette })).toMatchObject({ result: recorded.result, miss: undefined, neverMade: [] });
    const approving = await run(work, { cassette, action: "accept" });
    expect(approving.miss.causes).toMatchObject([{ old_value: "decline", new_value: "accept" }]);
    expect(approving.result.results.at(-1)).toMatch(/not in the recording/);
    expect(requests).toHaveLength(sent);
    expect(calls).not.toContain("confirm");
  },
);

test("a replay that goes live first gives the server the handshake that it missed", async () => {
  const { calls, run } = await shop({ isJson: true });
  const refunding = (amount) => async (client) => [
    await call(client, "get_order"),
    await call(client, "refund", { amount }),
  ];
  const { cassette } = await run(refunding(20));
  const { result } = await run(refunding(2000), { cassette, liveOnMiss: true });
  expect(result).toEqual(["get_order {}", 'refund {"amount":2000}']);
  expect(calls).toEqual(["get_order", "refund", "refund"]);
});

test("a call that was cancelled stays unanswered, and one whose connection broke breaks again", async () => {
  const { calls, run } = await shop();
  const work = (hasArrived) => async (client) => {
    const cancel = new AbortController();
    const hanging = call(client, "hang", {}, { signal: cancel.signal });
    await vi.waitUntil(hasArrived, { timeout: 20_000, interval: 5 });
    cancel.abort("enough");
    return [await hanging, await call(client, "crash")];
  };
  const { cassette, result } = await run(work(() => calls.length));
  expect(result).toEqual([expect.stringMatching(/enough/), expect.stringMatching(/^error/)]);
  const replayed = await run(
    work(() => true),
    { cassette },
  );
  expect(replayed).toMatchObject({ result, miss: undefined });
});

test("a replay needs no sign-in, nor the requests that it took", async () => {
  const { run } = await shop({ token: "a-token-of-the-shop" });
  const transport = (url) => {
    let token: string | undefined;
    const onUnauthorized = async () => {
      await (await post(`${url}/register`, {})).text();
      token = "a-token-of-the-shop";
    };
    return { authProvider: { token: async () => token, onUnauthorized } };
  };
  const work = (client) => call(client, "refund");
  const { cassette } = await run(work, { transport });
  expect(cassette.exchanges.filter(({ kind }) => kind === "http")).toMatchObject([{ nested: true }]);
  expect(await run(work, { cassette })).toMatchObject({ result: "refund {}", miss: undefined, neverMade: [] });
});

test("a header that picks another tenant is a miss", async () => {
  const { run } = await shop();
  const tenant = (name) => () => ({ requestInit: { headers: { "x-tenant": name } } });
  const work = (client) => call(client, "refund");
  const { cassette } = await run(work, { transport: tenant("acme") });
  const { miss } = await run(work, { cassette, transport: tenant("globex") });
  expect(miss.causes).toMatchObject([{ old_value: "acme", new_value: "globex" }]);
});

test("other JSON-RPC stays plain HTTP, and a number in MCP's reply keeps its spelling", async () => {
  inFolder({});
  const { url } = await server(
    ({ body }, response) => void response.end(`{"result": {"sum": 20.0},\n"id": ${body.id}}`),
  );
  const settings = { capture: { upstreams: { RPC_URL: url } } };
  const work =
    (id) =>
    async ({ RPC_URL }) => {
      await (
        await post(`${RPC_URL}/rpc`, { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } })
      ).text();
      return (
        await post(`${RPC_URL}/mcp`, { jsonrpc: "2.0", id, method: "tools/call", params: { name: "add" } })
      ).text();
    };
  const { cassette } = await mcpRun(work(1), { settings });
  expect(cassette.exchanges.map(({ request }) => request.method)).toEqual(["POST", "connect", "tools/call"]);
  expect((await mcpRun(work("x"), { settings, cassette })).result).toBe(
    '{"jsonrpc":"2.0","id":"x","result":{"sum":20.0}}',
  );
});
