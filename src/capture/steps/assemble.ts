// Makes one trace of all that was seen of a run.

import { objectOf, textOf } from "../../adapters/fields.js";
import { StepList, setOutcome } from "../../adapters/step-list.js";
import { isApiRequest, isOrigin } from "../../core/api-requests.js";
import { listed, showName } from "../../core/display.js";
import type { Warn } from "../../core/errors.js";
import { type JsonObject, parseJsonText } from "../../core/json.js";
import { completeTrace } from "../../core/read-trace.js";
import type { ObservedExchange, RecordedRequest } from "../../core/schemas/cassette.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { totalUsage } from "../../core/usage.js";
import type { ServerWork, TimedExchange, TimedWrappedExchange } from "../exchanges/journal.js";
import { isModelRequest } from "../protocols/model-calls.js";
import { requestsBesideSteps } from "./api-requests.js";
import { ExchangeSteps, timing } from "./from-exchanges.js";
import { isMcp, withMcpCalls } from "./mcp.js";
import { mergeSteps, pairUp, renumbered, startOf, withIdPrefix } from "./merge.js";

export interface RunSources {
  exchanges: readonly TimedExchange[];
  /** These runs come from the agent's spans. Without a span around everything, one run may come as several. */
  spans: readonly AgentTrace[];
  /** These runs come from the agent's own trace, which it wrote to a file or returned. */
  own: readonly AgentTrace[];
  /** This is true if `own` is what a function returned, and false if the agent wrote it to a file. */
  isReturned: boolean;
  /** These are the APIs whose requests were all recorded. */
  apis: readonly string[];
  isReplay: boolean;
}

export interface Assembled extends Pick<ExchangeSteps, "outage" | "unanswered" | "modelCalls"> {
  trace: Omit<AgentTrace, "trace_id" | "agent_name">;
  /**
   * These are the tool calls in the spans or the agent's own trace. No request need show them, so a replay checks them
   * separately.
   */
  observed: ObservedExchange[];
  /** This is true if the agent made model calls that did not come through the proxy. */
  bypassed: boolean;
  /** These are the steps that the proxy saw, whichever source the trace came from. */
  proxied: TraceStep[];
}

/**
 * If the agent gave its own trace, that has the steps. Otherwise the HTTP exchanges give them, and spans add to them.
 * Wrapped calls and MCP calls are merged in either way.
 */
export function assemble({ exchanges, spans, own, isReturned, apis, isReplay }: RunSources, warn: Warn): Assembled {
  const seen = new ExchangeSteps(exchanges, warn);
  const withRequests = withIdPrefix(seen.list.steps, "proxy");
  // Every request of every tool is recorded unasked, so these must not count as steps against the user's limits.
  const proxied = withRequests.filter((step) => !(isApiRequest(step) && isOrigin(step.name)));
  const toolsIn = (steps: readonly TraceStep[]): TraceStep[] => steps.filter((step) => step.step_type === "tool_call");
  // A function that returns the model's last reply has returned its answer, not its history.
  const isOnlyAnswer = isReturned && proxied.length > 0 && !toolsIn(stepsOf(own)).length;
  const isOwn = own.length > 0 && !isOnlyAnswer;
  const reportedRuns = isOwn ? own : spans;
  const reported = stepsOf(reportedRuns);

  const names = new Set(reported.map(({ name }) => name));
  const missing = new Set(toolsIn(proxied).flatMap(({ name }) => (names.has(name) ? [] : showName(name))));
  if (isOwn && missing.size)
    warn(`The model asked for ${listed([...missing])}, which the agent's own trace lacks, so the gate cannot see it.`);

  const [asked, wrapped] = [isOwn ? reported : mergeSteps(proxied, reported), wrappedSteps(exchanges)];
  const inServers = argumentsInServers(asked, wrapped, exchanges);
  const steps = renumbered(withMcpCalls(mergeSteps(asked, wrapped), exchanges, inServers));
  const [first, last] = [reportedRuns[0], reportedRuns.at(-1)];
  const statedUsage = reportedRuns.length === 1 && (isOwn || !proxied.length) ? first!.total_tokens : undefined;
  const answer = own.at(-1)?.final_output ?? (seen.answer ? { result: seen.answer } : last?.final_output);
  const mcp_servers = [...new Set(exchanges.filter(isMcp).map(({ request }) => request.server))].sort();
  const hasMcp = mcp_servers.length > 0;
  // A replay runs neither wrapped functions nor MCP tools, so it lacks whatever requests they make.
  const recorded_apis = isReplay && (hasMcp || exchanges.some(isWrapped)) ? [] : [...apis];
  const recorded_requests = requestsBesideSteps(withRequests).filter(({ name }) => isOwn || isOrigin(name));
  const requests = apis.length > 0 && { recorded_apis, ...(recorded_requests.length > 0 && { recorded_requests }) };
  // Of several runs, only the last gives the answer.
  const { cut_off, ...notes } = (own[0] ?? first)?.metadata ?? {};
  const metadata = {
    ...notes,
    ...requests,
    ...(hasMcp && { mcp_servers }),
    ...(own.at(-1)?.metadata?.cut_off === true && { cut_off: true }),
  };
  const header = {
    trace_id: "",
    agent_name: "",
    task_input: !isOwn && seen.task ? { input: seen.task } : (first?.task_input ?? {}),
    final_output: answer,
    success: [...own, ...reportedRuns].some(({ success }) => success === false) ? false : undefined,
    total_tokens: statedUsage ?? (isOwn && !steps.some(({ tokens }) => tokens) ? totalUsage(null, proxied) : undefined),
    unrecorded: isOwn || !proxied.length ? reportedRuns.find((run) => run.unrecorded)?.unrecorded : undefined,
    metadata: Object.keys(metadata).length ? metadata : undefined,
  };
  const observed = toolsIn(reported).map((step) => observedExchangeOf(step, exchanges));
  const modelCalls = (all: readonly TraceStep[]): number =>
    all.filter((step) => isModelCall(step) && !isInsideTool(startOf(step), exchanges)).length;
  const spansShowAll =
    seen.canSpansShowUnread && modelCalls(reported) >= modelCalls(proxied) && !spans.some((run) => run.unrecorded);
  if (seen.unread.size && !isOwn && !(spans.length && spansShowAll))
    Object.assign(header, { unrecorded: "tool_calls", metadata: { ...metadata, unread_calls: [...seen.unread] } });
  // An agent's own trace may hold earlier turns and has no times, so its model calls cannot be counted against the
  // proxy's.
  const hasUnseenModelCalls = isOwn
    ? modelCalls(reported) > 0 &&
      !proxied.some(isModelCall) &&
      !exchanges.some(({ request }) => request.kind === "wrapped" && request.wrapper === "step")
    : modelCalls(steps.filter(({ status }) => status === "success")) > modelCalls(proxied);
  // An agent that only sends requests to some server may be the client of an agent that runs there. To answer those
  // from a cassette would pass any change to that agent.
  const hasOwnModelCalls = proxied.length ? proxied.length > seen.remoteAgentCalls : seen.unread.size > 0;
  const isOnlyClient = exchanges.length > 0 && !hasOwnModelCalls && !exchanges.some(isWrapped);
  const bypassed = hasUnseenModelCalls || isOnlyClient;
  const { outage, unanswered } = seen;
  return {
    trace: completeTrace(header, steps),
    observed,
    outage,
    unanswered,
    modelCalls: seen.modelCalls,
    bypassed,
    proxied,
  };
}

function isModelCall({ step_type }: TraceStep): boolean {
  return step_type === "llm_call";
}

function stepsOf(runs: readonly AgentTrace[]): TraceStep[] {
  const steps = runs.flatMap((run, i) => withIdPrefix(run.steps, `run ${i}`));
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
    setOutcome(step, { content: result, failed: Boolean(error) || outcome === undefined, message });
  }
  return withIdPrefix(list.steps, "sdk");
}

/** Gives the arguments of the wrapped calls that an MCP server made, each by the id of the step that it merges into. */
function argumentsInServers(
  asked: readonly TraceStep[],
  wrapped: readonly TraceStep[],
  exchanges: readonly TimedExchange[],
): Map<string, JsonObject> {
  const [calls, mcp] = [exchanges.filter(isWrapped), exchanges.filter(isMcp)];
  const inner = wrapped.filter((_, i) => isServerWork(undefined, calls[i]!.start, mcp));
  const hosts = new Map(inner.length ? [...pairUp(asked, wrapped)].map(([step, call]) => [call, step]) : []);
  return new Map(inner.map((call) => [(hosts.get(call) ?? call).step_id, call.input_payload]));
}

/**
 * HTTP does not say which function made a request, so one that began while a wrapped function ran counts as inside it.
 */
export function isInsideWrapper(start: number | undefined, exchanges: readonly TimedExchange[]): boolean {
  return exchanges.some((call) => isWrapped(call) && call.start < start! && start! < call.end);
}

/** Tells whether a request is one that an MCP server made, or that signed in to one. Only its time can show this. */
export function isServerWork(
  request: RecordedRequest | undefined,
  start: number | undefined,
  exchanges: readonly TimedExchange[],
): boolean {
  const method = request?.kind === "http" && !isModelRequest(request) ? request.method : undefined;
  const isRequest = method !== undefined || (request?.kind === "wrapped" && request.wrapper === "step");
  const isCovered = ({ covers, ...period }: ServerWork): boolean =>
    period.start < start! &&
    start! < period.end &&
    (covers === "all" || (covers === "requests" ? isRequest : method === "GET" || method === "HEAD"));
  return exchanges.some((exchange) => isMcp(exchange) && exchange.serverWork?.some(isCovered));
}

function isInsideTool(start: number | undefined, exchanges: readonly TimedExchange[]): boolean {
  return isInsideWrapper(start, exchanges) || isServerWork(undefined, start, exchanges);
}

function observedExchangeOf(step: TraceStep, exchanges: readonly TimedExchange[]): ObservedExchange {
  const start = startOf(step);
  return {
    kind: "observed",
    request: { kind: "observed", name: step.name, input: step.input_payload },
    // A span's clock may count only whole milliseconds.
    ...(start !== undefined && [start, start + 1].some((time) => isInsideTool(time, exchanges)) && { nested: true }),
  };
}
