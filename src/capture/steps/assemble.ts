// Makes one trace of all that was seen of a run.

import { objectOf, textOf } from "../../adapters/fields.js";
import { StepList, settle } from "../../adapters/step-list.js";
import { listed, showName } from "../../core/display.js";
import type { Warn } from "../../core/errors.js";
import { parseJsonText } from "../../core/json.js";
import { completeTrace } from "../../core/read-trace.js";
import type { ObservedExchange } from "../../core/schemas/cassette.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { totalUsage } from "../../core/usage.js";
import type { TimedExchange, TimedWrappedExchange } from "../exchanges/journal.js";
import { besideOwnTrace } from "./api-requests.js";
import { ExchangeSteps, timing } from "./from-exchanges.js";
import { labelled, mergeSteps, renumbered, startOf } from "./merge.js";

export interface Accounts {
  exchanges: readonly TimedExchange[];
  /** The runs that its spans make. Without a span around it all, one run may come as several. */
  spans: readonly AgentTrace[];
  /** What the agent wrote or returned. */
  own: readonly AgentTrace[];
  isReturned: boolean;
  /** The APIs that the proxy stood in for. */
  apis: readonly string[];
  isReplay: boolean;
}

export interface Assembled extends Pick<ExchangeSteps, "outage" | "unanswered"> {
  trace: Omit<AgentTrace, "trace_id" | "agent_name">;
  /** The tool calls that no exchange need show, for a replay to check. */
  observed: ObservedExchange[];
  bypassed: boolean;
  /** The steps that the proxy saw, whichever account gave the trace. */
  proxied: TraceStep[];
}

/** The agent's own trace stands as it is. Otherwise the exchanges give the steps, and spans and wrappers add to them. */
export function assemble({ exchanges, spans, own, isReturned, apis, isReplay }: Accounts, warn: Warn): Assembled {
  const seen = new ExchangeSteps(exchanges, warn);
  const proxied = labelled(seen.list.steps, "proxy");
  const toolsIn = (steps: readonly TraceStep[]): TraceStep[] => steps.filter((step) => step.step_type === "tool_call");
  // A function that returns the model's last reply has returned its answer, not its history.
  const isOnlyAnswer = isReturned && proxied.length > 0 && !toolsIn(stepsOf(own)).length;
  const isOwn = own.length > 0 && !isOnlyAnswer;
  const told = isOwn ? own : spans;
  const reported = stepsOf(told);

  const names = new Set(reported.map(({ name }) => name));
  const missing = new Set(toolsIn(proxied).flatMap(({ name }) => (names.has(name) ? [] : showName(name))));
  if (isOwn && missing.size)
    warn(`The model asked for ${listed([...missing])}, which the agent's own trace lacks, so the gate cannot see it.`);

  const steps = renumbered(mergeSteps(isOwn ? reported : mergeSteps(proxied, reported), wrappedSteps(exchanges)));
  const [first, last] = [told[0], told.at(-1)];
  const statedUsage = told.length === 1 && (isOwn || !proxied.length) ? first!.total_tokens : undefined;
  const answer = own.at(-1)?.final_output ?? (seen.answer ? { result: seen.answer } : last?.final_output);
  // A replay does not run wrapped functions, so it lacks whatever requests they make.
  const recorded_apis = isReplay && exchanges.some(isWrapped) ? [] : [...apis];
  const requests = apis.length > 0 && { recorded_apis, ...(isOwn && { recorded_requests: besideOwnTrace(proxied) }) };
  // Of several runs, only the last gives the answer.
  const { cut_off, ...notes } = (own[0] ?? first)?.metadata ?? {};
  const metadata = { ...notes, ...requests, ...(own.at(-1)?.metadata?.cut_off === true && { cut_off: true }) };
  const header = {
    trace_id: "",
    agent_name: "",
    task_input: !isOwn && seen.task ? { input: seen.task } : (first?.task_input ?? {}),
    final_output: answer,
    success: [...own, ...told].some(({ success }) => success === false) ? false : undefined,
    total_tokens: statedUsage ?? (isOwn && !steps.some(({ tokens }) => tokens) ? totalUsage(null, proxied) : undefined),
    unrecorded: isOwn || !proxied.length ? told.find((run) => run.unrecorded)?.unrecorded : undefined,
    metadata: Object.keys(metadata).length ? metadata : undefined,
  };
  if (seen.hasUnreadCalls && !told.length) header.unrecorded = "tool_calls";
  const observed = toolsIn(reported).map((step) => observedExchangeOf(step, exchanges));
  const modelCalls = (all: readonly TraceStep[]): number =>
    all.filter((step) => isModelCall(step) && !isInsideWrapper(startOf(step), exchanges)).length;
  // An agent's own trace may hold earlier turns, and says nothing of when a call was made.
  const bypassed = isOwn
    ? modelCalls(reported) > 0 &&
      !proxied.some(isModelCall) &&
      !exchanges.some(({ request }) => request.kind === "wrapped" && request.wrapper === "step")
    : modelCalls(steps.filter(({ status }) => status === "success")) > modelCalls(proxied);
  const { outage, unanswered } = seen;
  return { trace: completeTrace(header, steps), observed, outage, unanswered, bypassed, proxied };
}

function isModelCall({ step_type }: TraceStep): boolean {
  return step_type === "llm_call";
}

function stepsOf(runs: readonly AgentTrace[]): TraceStep[] {
  const steps = runs.flatMap((run, i) => labelled(run.steps, `run ${i}`));
  return runs.length > 1 && steps.every(startOf) ? steps.sort((a, b) => startOf(a)! - startOf(b)!) : steps;
}

function isWrapped(exchange: TimedExchange): exchange is TimedWrappedExchange {
  return exchange.kind === "wrapped";
}

function wrappedSteps(exchanges: readonly TimedExchange[]): TraceStep[] {
  const list = new StepList();
  for (const { request, outcome, start, end } of exchanges.filter(isWrapped)) {
    const { wrapper, name, input } = request;
    const step =
      wrapper === "tool"
        ? list.addToolCall({ id: undefined, name, arguments: input }, undefined, timing(start, end))
        : list.addRouting(name, input, timing(start, end));
    const { result, error } = objectOf(parseJsonText(outcome ?? ""));
    const message = outcome !== undefined ? textOf(objectOf(error).message) : "It never returned.";
    settle(step, { content: result, failed: Boolean(error) || outcome === undefined, message });
  }
  return labelled(list.steps, "sdk");
}

/** HTTP does not say which function made a request, so one that began while a wrapped function ran counts as inside it. */
export function isInsideWrapper(start: number | undefined, exchanges: readonly TimedExchange[]): boolean {
  return exchanges.some((call) => isWrapped(call) && call.start < start! && start! < call.end);
}

function observedExchangeOf(step: TraceStep, exchanges: readonly TimedExchange[]): ObservedExchange {
  const start = startOf(step);
  return {
    kind: "observed",
    request: { kind: "observed", name: step.name, input: step.input_payload },
    // A span's clock may count only whole milliseconds.
    ...(start !== undefined && [start, start + 1].some((time) => isInsideWrapper(time, exchanges)) && { nested: true }),
  };
}
