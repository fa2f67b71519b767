// Gathers what `record` says, once, of the replays to come: which tools really run, and which code goes unwatched.

import { argumentsOf } from "../../adapters/values.js";
import { withFetchedReplies } from "../../capture/protocols/background.js";
import { replyProtocolOf } from "../../capture/protocols/model-calls.js";
import { replyIn } from "../../capture/protocols/replies.js";
import { describeCode } from "../../capture/sources/watched-code.js";
import { sameValue } from "../../core/canonical.js";
import { listed, showName } from "../../core/display.js";
import { type Cassette, canReplay, type Exchange } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { AccessTable } from "../../engine/access.js";
import { resolvePolicy } from "../../gate/policy.js";
import type { Scenario } from "../../project/config/project.js";
import type { NewBaseline } from "./new-baseline.js";

const MAX_NAMES = 12;
/** Frameworks use these tools to hand over to another agent or to take an answer, and run none of the user's code. */
const FRAMEWORK_TOOL = /^(?:transfer_(?:back_)?to_|final_(?:result|answer)|set_model_response$)/;

export class ReplayAdvice {
  /** This maps each tool that will run to whether it writes. */
  private readonly tools = new Map<string, boolean>();
  private readonly unwatched = new Set<string>();

  constructor(private readonly settings: Settings) {}

  add({ settings }: Pick<Scenario, "settings">, { runs, cassette }: Pick<NewBaseline, "runs" | "cassette">): void {
    if (!cassette || !canReplay(cassette) || cassette.bypassed) return;
    const access = new AccessTable(resolvePolicy(this.settings, {}, settings).tools);
    const run = runs.find(({ trace_id }) => trace_id === cassette.run_id);
    for (const step of run ? callsThatRun(run, cassette) : [])
      this.tools.set(step.name, this.tools.get(step.name) || access.of(step).isWrite);
    if (settings.watch?.length) return;
    for (const code of cassette.watched_code ?? [])
      if (!code.entries.length && !code.packages) this.unwatched.add(describeCode(code));
  }

  lines(): string[] {
    const named = (isWrite: boolean): string[] =>
      [...this.tools].flatMap(([name, writes]) => (writes === isWrite ? showName(name) : [])).sort();
    const tools = [...named(true).map((name) => `${name} (writes)`), ...named(false)];
    const running = [
      `These tools will really run in every replay: ${listed(tools, MAX_NAMES)}.`,
      "  Their HTTP requests are answered from the cassette, but files, databases and SMTP are really touched.",
      '  To keep one from running, wrap it: tool("name", fn) from agentdiff/sdk, or @tool from agentdiff_sdk in Python.',
    ];
    const unwatched = [
      `A replay will miss a change to ${listed([...this.unwatched].sort(), MAX_NAMES)}, whose source was not found.`,
      "  Name the files in the scenario's watch. For a Python function, upgrading agentdiff-sdk may be enough.",
    ];
    return [...(tools.length ? running : []), ...(this.unwatched.size ? unwatched : [])];
  }
}

/** Lists the tool calls of the cassette's run whose code a replay runs. */
function callsThatRun({ steps }: AgentTrace, { exchanges }: Cassette): TraceStep[] {
  const outer = exchanges.filter(({ nested }) => !nested);
  const [called, byProvider] = [new Set<string>(), new Set<string>()];
  for (const { request } of outer) if (request.kind === "observed") called.add(request.name);
  const requests = outer.flatMap((exchange) => (exchange.kind === "http" ? { ...exchange, start: 0, end: 0 } : []));
  for (const exchange of withFetchedReplies(requests)) {
    const protocol = exchange && replyProtocolOf(exchange.request);
    if (exchange?.kind !== "http" || !protocol || exchange.response.status !== 200) continue;
    const { calls, results } = replyIn(exchange, protocol);
    for (const { id, name, outcome } of calls)
      (outcome || results.some(({ callId }) => id && callId === id) ? byProvider : called).add(name);
  }
  return steps.filter(
    (step) =>
      step.step_type === "tool_call" &&
      called.has(step.name) &&
      !byProvider.has(step.name) &&
      !FRAMEWORK_TOOL.test(step.name) &&
      !outer.some((exchange) => answers(exchange, step)),
  );
}

/** Tells whether a replay gives this exchange's outcome in place of running the step's tool. */
function answers({ request }: Exchange, step: TraceStep): boolean {
  if (request.kind === "wrapped") return request.name === step.name;
  if (request.kind !== "mcp" || request.method !== "tools/call") return false;
  // A framework may put the server's name in front, and replace the characters that a provider refuses.
  const [called, own, server] = [step.name, request.name, request.server].map((name) =>
    name.toLowerCase().replace(/[^a-z0-9]+/g, "_"),
  ) as [string, string, string];
  if (called === own) return true;
  const hasSameArguments = sameValue(step.input_payload, argumentsOf(request.name, request.input));
  return called.endsWith(`_${own}`) && (called.includes(server) || hasSameArguments);
}
