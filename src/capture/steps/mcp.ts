// Turns a run's calls of MCP tools into steps, and merges each with the tool call that asked for it.
import { listOf, objectOf, textOf } from "../../adapters/fields.js";
import { StepList, setOutcome } from "../../adapters/step-list.js";
import { readOnlyIn } from "../../adapters/tool-facts.js";
import { contentText } from "../../adapters/values.js";
import { sameValue } from "../../core/canonical.js";
import { ensure, groupBy } from "../../core/collections.js";
import type { JsonObject } from "../../core/json.js";
import { markedAsChangedByMcp, markedAsOnlyMcp } from "../../core/mcp-steps.js";
import type { McpRequest } from "../../core/schemas/cassette.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import type { TimedExchange, TimedMcpExchange } from "../exchanges/journal.js";
import { ANSWER, CALL_TOOL, EXTRAS, LIST_TOOLS } from "../transports/mcp/messages.js";
import { outcomeIn } from "../transports/mcp/outcomes.js";
import { timing } from "./from-exchanges.js";
import { completedStep, executedArguments, mergePairs, pairByRules, startOf, withIdPrefix } from "./merge.js";

/** For each tool's name, this holds the servers that list it, and whether it only reads at each. */
type Listings = Map<string, Map<string, boolean | undefined>>;

export function isMcp(exchange: TimedExchange): exchange is TimedMcpExchange {
  return exchange.kind === "mcp";
}

/**
 * A call that no step asked for, as one that the agent's code makes by itself, becomes a step of its own. `inServers`
 * has, by a step's id, the arguments of a function that is wrapped inside the server.
 */
export function withMcpCalls(
  steps: TraceStep[],
  exchanges: readonly TimedExchange[],
  inServers: ReadonlyMap<string, JsonObject>,
): TraceStep[] {
  const mcp = exchanges.filter(isMcp);
  const listings = listingsIn(mcp);
  const calls = callSteps(mcp, listings);
  if (!calls.length) return steps;
  const starts = new Map(steps.map((step) => [step.step_id, startOf(step)]));
  const isTooLate = (step: TraceStep, call: TraceStep): boolean => starts.get(step.parent_id!)! > startOf(call)!;
  const names = new Set([...listings.keys(), ...calls.map(({ name }) => name)]);
  const asking = groupBy(
    steps.filter(({ step_type }) => step_type === "tool_call"),
    ({ name }) => name,
  );
  const byTool = groupBy(asking.keys(), (name) => toolCalledAs(name, names));

  const matches = new Map<TraceStep, TraceStep>();
  for (const [tool, made] of groupBy(calls, ({ name }) => name)) {
    const spellings = new Set(byTool.get(tool));
    const asked = steps.filter(({ step_type, name }) => step_type === "tool_call" && spellings.has(name));
    const rules = [sameArguments, sameName, sharesArgument].map(
      (rule) => (step: TraceStep, call: TraceStep) => !isTooLate(step, call) && rule(step, call),
    );
    for (const [step, call] of pairByRules(asked, made, rules)) matches.set(step, call);
  }
  const merged = new Set(matches.values());
  const all = calls.map((call) => (merged.has(call) ? call : markedAsOnlyMcp(call)));
  return mergePairs(steps, all, matches, (step, call) =>
    markedAsChangedByMcp(withRanWith(completedStep(step, call), inServers.get(step.step_id)), step),
  );
}

/** The server's arguments stand beside the call's and do not replace them, since a replay sees only the call's. */
function withRanWith(step: TraceStep, inServer: JsonObject = {}): TraceStep {
  const given = step.input_payload;
  const others = Object.entries(executedArguments(given, inServer)).filter(
    ([key, value]) => !(key in given && sameValue(given[key]!, value)),
  );
  return others.length ? { ...step, input_payload: { ...given, ran_with: Object.fromEntries(others) } } : step;
}

function sameArguments(step: TraceStep, call: TraceStep): boolean {
  return sameValue(step.input_payload, call.input_payload);
}

function sameName(step: TraceStep, call: TraceStep): boolean {
  return step.name === call.name;
}

/** A name may only seem to have a prefix, as `cancel_refund` does beside `refund`, so an argument must agree. */
function sharesArgument({ input_payload: asked }: TraceStep, { input_payload: made }: TraceStep): boolean {
  const keys = Object.keys(asked);
  return !keys.length || !Object.keys(made).length || keys.some((key) => key in made);
}

/**
 * Frameworks put a server's name before its tools' names, as in `mcp__shop__refund` or `shop_refund`, and replace the
 * characters that a provider refuses. The longest name that fits is meant.
 */
function toolCalledAs(name: string, tools: ReadonlySet<string>): string | undefined {
  if (tools.has(name)) return name;
  const plain = (text: string): string => `_${text.toLowerCase().replace(/[^a-z\d]+/g, "_")}`;
  return [...tools].filter((tool) => plain(name).endsWith(plain(tool))).sort((a, b) => b.length - a.length)[0];
}

function listingsIn(exchanges: readonly TimedMcpExchange[]): Listings {
  const listings: Listings = new Map();
  for (const { request, outcome } of exchanges) {
    const tools = request.method === LIST_TOOLS ? listOf(objectOf(outcomeIn(outcome).result).tools) : [];
    for (const { name, annotations } of tools.map(objectOf))
      ensure(listings, String(name), () => new Map()).set(request.server, readOnlyIn(annotations));
  }
  return listings;
}

/** Returns the agent's answers to a server's questions for the user. Since 2026-07-28 they come with the next call. */
function elicitedIn({ method, input }: McpRequest): JsonObject[] {
  const answers =
    method === ANSWER ? [input] : Object.values(objectOf(objectOf(objectOf(input)[EXTRAS]).inputResponses));
  return answers
    .map(objectOf)
    .flatMap(({ action, content }) => (action ? { action, ...(content && { content }) } : []));
}

function callSteps(exchanges: readonly TimedMcpExchange[], listings: Listings): TraceStep[] {
  const list = new StepList();
  for (const { request, outcome, start, end } of exchanges) {
    // The gate must see an agent that now approves what it used to decline, though the tool's call is the same.
    for (const answer of elicitedIn(request)) {
      const elicitation = { id: undefined, name: "elicitation", readOnly: false, arguments: answer };
      setOutcome(list.addToolCall(elicitation, undefined, timing(start, start)), { content: null, failed: false });
    }
    if (request.method !== CALL_TOOL) continue;
    const { result, error, exit, http } = outcomeIn(outcome);
    const { content, structuredContent, isError, resultType } = objectOf(result);
    // The server wants an answer first, or is elsewhere. Either way the agent makes the same call again.
    if (resultType === "input_required" || (http && http.status >= 300 && http.status < 400)) continue;
    const { name, server } = request;
    const { [EXTRAS]: _, ...input } = objectOf(request.input);
    const servers = listings.get(name);
    // A server's name follows its file or URL, so it counts only where it tells two tools apart.
    const namespace = servers && servers.size > 1 ? server : undefined;
    const call = { id: undefined, name, namespace, readOnly: servers?.get(server), arguments: input };
    const failure =
      textOf(objectOf(error).message) ??
      (http ? `HTTP ${http.status}` : exit ? "Its server broke off." : "It never returned.");
    setOutcome(list.addToolCall(call, undefined, timing(start, end)), {
      content: listOf(content).length ? content : (structuredContent ?? content),
      failed: result === undefined || isError === true,
      message: result === undefined ? failure : contentText(content),
    });
  }
  return withIdPrefix(list.steps, "mcp");
}
