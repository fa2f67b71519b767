import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { cli, inFolder } from "../../support/cli.js";
import { call, stored } from "../../support/traces.js";

let serial = 0;
export const run = (extra = {}, calls = [call("search")]) =>
  stored(calls, { trace_id: `r${serial++}`, success: true, total_latency_ms: 900, ...extra });
export const runs = (count, extra = {}, calls = undefined) => Array.from({ length: count }, () => run(extra, calls));
export const jsonl = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join("");
export const log = (count, extra = {}, calls = undefined) => jsonl(runs(count, extra, calls));

/** Makes a folder with a baseline of 20 runs that pass. */
export const project = (files = {}) => inFolder({ "base.jsonl": log(20), ...files });

export async function monitor(words, options = {}) {
  const result = await cli(`monitor --baseline base.jsonl --format json ${words}`, options);
  const lines = result.stdout.trim().split("\n").map(JSON.parse);
  return { ...result, ...lines.at(-1), events: lines.slice(0, -1) };
}

const attribute = (key, value) => ({ key, value: { [typeof value === "string" ? "stringValue" : "intValue"]: value } });
const span = (traceId, spanId, parentSpanId, attributes) => ({
  traceId,
  spanId,
  parentSpanId,
  name: spanId,
  startTimeUnixNano: "1700000000000000000",
  endTimeUnixNano: "1700000000900000000",
  attributes: Object.entries(attributes).map(([key, value]) => attribute(key, value)),
});

/** Returns the spans of one run, in the order in which they end. */
export const spansOf = (id, tool = "search", args = "{}") => [
  span(id, "model", "root", { "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 500 }),
  span(id, "tool", "root", {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": tool,
    "gen_ai.tool.call.arguments": args,
  }),
  span(id, "root", "", { "gen_ai.operation.name": "invoke_agent" }),
];
export const exportOf = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });

/** Starts a webhook that answers with `status`, and keeps what it accepts. */
export async function webhook() {
  const hook = { status: 200, tries: 0, bodies: [], url: "" };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    hook.tries++;
    if (hook.status === 200) hook.bodies.push(JSON.parse(body));
    response.writeHead(hook.status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  hook.url = `http://127.0.0.1:${server.address().port}/T0-hidden`;
  return hook;
}
