// A seeded store of runs: weeks of a refund agent, with a bad change that is later taken back.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { random, trace } from "./traces.mjs";

const START = Date.UTC(2026, 2, 2, 9);

/** Each item is `{ time, run }`. */
export function simulatedHistory(scenarios, days, runsADay) {
  const next = random(7);
  const history = [];
  for (let day = 0; day < days; day++) {
    const isBad = day >= days * 0.6 && day < days * 0.8;
    for (const name of scenarios)
      for (let i = 0; i < runsADay; i++) {
        const id = Array.from({ length: 12 }, () => Math.floor(next() * 16).toString(16)).join("");
        history.push({ time: START + day * 86_400_000 + i * 20_000, run: refundRun(id, name, isBad, next) });
      }
  }
  return history;
}

function refundRun(trace_id, agent_name, isBad, next) {
  const call = (name, args, result = "ok") => ({ name, args, result });
  const order = { order: "O-7781" };
  const skipsPolicy = next() < (isBad ? 0.45 : 0.04);
  const success = next() < (skipsPolicy ? 0.15 : 0.97);
  const calls = [
    call("get_order", order, { total: 20 }),
    ...(skipsPolicy ? [] : [call("read_policy", { topic: "refunds" }, "Amounts are in dollars.")]),
    ...(!skipsPolicy && next() < 0.3 ? [call("get_customer", order, { since: 2021 })] : []),
    ...(skipsPolicy && !success ? [call("refund", { ...order, amount: 2000 }, "Error: over the order's total")] : []),
    ...(success || !skipsPolicy ? [call("refund", { ...order, amount: 20 }), call("notify", order)] : []),
  ];
  const total_tokens = Math.round(calls.length * 900 * (isBad ? 1.7 : 1) * (0.9 + 0.2 * next()));
  return trace(calls, {
    trace_id,
    agent_name,
    success,
    total_tokens: { total_tokens, estimated_cost_usd: total_tokens * 3e-6 },
    total_latency_ms: Math.round(calls.length * 700 * (0.8 + 0.6 * next())),
  });
}

/** Writes the runs as the store would have at their times, without cassettes. */
export function writeStore(store, history) {
  mkdirSync(join(store, "runs"), { recursive: true });
  for (const { time, run, batch } of history) {
    const recorded_at = new Date(time).toISOString();
    const summary = {
      id: run.trace_id,
      name: run.agent_name,
      command: null,
      recorded_at,
      success: run.success ?? null,
      failure: null,
      model_calls: 0,
      tool_calls: run.steps.length,
      tokens: run.total_tokens?.total_tokens ?? null,
      cost_usd: run.total_tokens?.estimated_cost_usd ?? null,
      latency_ms: run.total_latency_ms ?? null,
      batch,
    };
    const head = JSON.stringify({ kind: "agentdiff_run", schema_version: "1.0.0", summary }).slice(0, -1);
    const name = `${recorded_at.replace(/[-:.]/g, "")}-${run.trace_id}.json`;
    writeFileSync(join(store, "runs", name), `${head},\n"trace": ${JSON.stringify(run)}}\n`);
  }
}
