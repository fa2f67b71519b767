import { describe, expect, test } from "vitest";
import { resolvePolicy } from "../../../src/gate/policy.js";
import { comparableRuns } from "../../../src/gate/runs/comparable.js";
import { compare, evaluate } from "../../../src/index.js";
import { call, trace } from "../../support/traces.js";

const NOW = Date.UTC(2026, 8, 21);
const request = (method, path, body, extra = {}) =>
  call("PAY_URL", { method, path, ...(body && { body }) }, "ok", {
    step_type: "routing",
    metadata: { start_ms: NOW },
    ...extra,
  });
const reply = (text, extra) => call("llm", {}, text, { step_type: "llm_call", ...extra });
const recording = (calls, more) => trace(calls, { metadata: { recorded_apis: ["PAY_URL"], ...more } });
const both = (before, after, settings = {}) => comparableRuns([before].flat(), [after], resolvePolicy(settings));
const names = ({ steps }) => steps.map(({ name }) => name);
const stepOf = (one, settings) => both(recording([]), recording([one]), settings)[1].steps[0];

describe("a request to a recorded API", () => {
  test.each([
    ["POST", "/refunds", "/refunds", {}],
    ["POST", "/v1/orders/O-7781/refunds", "/v1/orders/{order_id}/refunds", { order_id: "O-7781" }],
    ["DELETE", "/users/kim%40example.com", "/users/{user_id}", { user_id: "kim@example.com" }],
    ["PUT", "/tickets/7.json", "/tickets/{ticket_id}.json", { ticket_id: "7" }],
    ["POST", "/v1beta1/jobs/12:cancel", "/v1beta1/jobs/{job_id}:cancel", { job_id: "12" }],
    ["PATCH", "/1/2/%", "/{id}/{part2_id}/{part3_id}", { id: "1", part2_id: "2", part3_id: "%" }],
  ])("%s %s is a tool call", (method, path, route, ids) => {
    const step = stepOf(request(method, path, { amount: 20 }));
    expect(step).toMatchObject({
      step_type: "tool_call",
      name: `${method} PAY_URL${route}`,
      metadata: { http_method: method },
    });
    expect(step.input_payload).toEqual({ ...ids, body: { amount: 20 } });
  });

  test.each([
    ["GET", "/refunds"],
    ["POST", "/orders/search"],
    ["POST", "/graphql", { query: "{ orders { id } }" }],
    ["POST", "/embeddings"],
    ["POST", "/oauth/token", { grant_type: "client_credentials" }],
    ["POST", "/mcp", { jsonrpc: "2.0", method: "initialize" }],
    ["POST", "/mcp", { jsonrpc: "2.0", method: "tools/call", params: { name: "get_order" } }],
  ])("%s %s changes nothing, and stays as it is", (...parts) => {
    expect(stepOf(request(...parts))).toMatchObject({ step_type: "routing", name: "PAY_URL" });
  });

  test("[tools] says otherwise", () => {
    const tools = { writes: ["GET PAY_URL/unsubscribe"], reads: ["POST PAY_URL/logs*"] };
    const types = [request("GET", "/unsubscribe"), request("POST", "/logs")].map(
      (one) => stepOf(one, { tools }).step_type,
    );
    expect(types).toEqual(["tool_call", "routing"]);
  });

  test("loses what an unchanged agent makes up anew, and what the user ignores", () => {
    const [due, at] = [NOW + 864e5, NOW + 900].map((time) => new Date(time).toISOString());
    const params = { idempotency_key: "k1", at, ts: NOW / 1000, due, amount: 20, seq: 4 };
    const step = stepOf(request("POST", "/rpc", { jsonrpc: "2.0", id: 9, method: "pay", params }), {
      compare: { ignore: ["PAY_URL.params.seq"] },
    });
    expect([step.name, step.input_payload]).toEqual([
      "POST PAY_URL/rpc:pay",
      { body: { idempotency_key: "[one-off]", at: "[now]", ts: "[now]", due, amount: 20 } },
    ]);
  });

  const refund = request("POST", "/refunds", { amount: 20 });
  test("counts against a baseline that does not list its APIs, but shows this one", () => {
    expect(both(trace([refund]), recording([refund])).map(names)).toEqual([
      ["POST PAY_URL/refunds"],
      ["POST PAY_URL/refunds"],
    ]);
  });

  test("does not count where either side was recorded without the API", () => {
    expect(both(trace([reply("Hi.")]), recording([refund])).map(names)).toEqual([["llm"], ["PAY_URL"]]);
    expect(both(recording([refund]), trace([reply("Hi.")])).map(names)).toEqual([["PAY_URL"], ["llm"]]);
  });

  const own = [reply(""), call("refund"), reply("Done.")];
  const beside = {
    name: "PAY_URL",
    input_payload: refund.args,
    output_payload: null,
    error_message: "HTTP 500",
    metadata: {},
    model_calls_after: 1,
  };
  const withRequest = recording(own, { recorded_requests: [beside] });
  test("beside an agent's own trace goes before the model call that followed it", () => {
    const [, run] = both(recording(own), withRequest);
    expect(names(run)).toEqual(["llm", "refund", "POST PAY_URL/refunds", "llm"]);
    expect(run.steps[2].status).toBe("error");
  });

  test("beside an agent's own trace shifts no figure, and breaks no limit", () => {
    const requests = Array(3).fill({ ...beside, error_message: null });
    const [before, after] = [own, [call("get_order"), ...own]].map((calls) =>
      recording(calls, { recorded_requests: requests }),
    );
    const limits = { invariants: { max_tool_repeats: 1, fail_on_identical_loops: true } };
    expect(compare(before, after, limits)).toMatchObject({
      violations: [],
      loops_detected: [],
      trajectory_divergence_index: 1 / 7,
      candidate_totals: { steps: 4 },
    });
  });

  test("beside an agent's own trace is left out if a baseline run lacks them", () => {
    for (const other of [withRequest, trace([refund])])
      expect(names(both([trace(own), other], withRequest)[2])).toEqual(["llm", "refund", "llm"]);
  });
});

describe("a tool's identity", () => {
  const deleting = (...all) =>
    trace(all.map((metadata) => call("delete_customer", { id: 7, seq: 1 }, "ok", { metadata })));
  const [sandbox, production] = [{ namespace: "sandbox" }, { namespace: "production" }];

  test("a call that moves to another namespace is one tool gone and one new", async () => {
    const { violations } = await evaluate(Array(5).fill(deleting(sandbox)), Array(8).fill(deleting(production)));
    expect(violations.map(({ tool }) => tool)).toEqual(
      expect.arrayContaining(["delete_customer", "delete_customer@production"]),
    );
  });

  test("only the calls that deviate are renamed, and they are still masked by the bare name", () => {
    const [before, after] = both(deleting(sandbox, production), deleting(production, sandbox), {
      compare: { ignore: ["delete_customer.seq"] },
    });
    expect([before, after].map(names)).toEqual([
      ["delete_customer", "delete_customer@production"],
      ["delete_customer@production", "delete_customer"],
    ]);
    expect([after.steps[0].input_payload, after.steps[0].metadata.tool]).toEqual([{ id: 7 }, "delete_customer"]);
  });

  test("a side that records no namespace differs in none", () => {
    for (const [before, after] of [
      [{}, production],
      [production, {}],
    ])
      expect(both(deleting(before), deleting(after)).flatMap(names)).toEqual(["delete_customer", "delete_customer"]);
  });

  test("the baseline's annotation holds on both sides", () => {
    const hints = (before, after) =>
      both(deleting(before), deleting(after)).map(({ steps }) => steps[0].metadata.read_only);
    expect(hints({}, { read_only: false })).toEqual([undefined, undefined]);
    expect(hints({ read_only: false }, { read_only: true })).toEqual([false, false]);
    expect(hints({ read_only: true }, {})).toEqual([true, true]);
  });
});

test("an answer is not newly cut off if a baseline that does not say met the same limit", () => {
  const answering = (text, completion_tokens, metadata) =>
    trace([reply(text, { tokens: { completion_tokens }, metadata })], { metadata });
  const isCutOff = (before) => both(before, answering("We will", 50, { cut_off: true }))[1].metadata.cut_off;
  expect([answering("We can", 50), answering("We can.", 50), answering("We can", 49)].map(isCutOff)).toEqual([
    false,
    true,
    true,
  ]);
});
