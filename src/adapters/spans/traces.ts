// This module turns spans into traces, whatever their container and vocabulary.

import { counted, listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import type { AgentTrace, TokenUsage, TraceStep, Unrecorded } from "../../core/schemas/trace.js";
import { addUsage, mergeUsage } from "../../core/usage.js";
import { isLengthLimit } from "../length-limit.js";
import type { Turn } from "../messages/turns.js";
import { type Outcome, type StepContext, StepList, type ToolRequest } from "../step-list.js";
import { durationOf } from "../times.js";
import { type Action, type ModelAction, pairWithRequests } from "./actions.js";
import { historyOf, toolsOffered } from "./content.js";
import { errorOf, runsOf, type SpanRun, taskOf } from "./runs.js";
import type { Span } from "./span.js";
import { nameOf, type SpanNode } from "./tree.js";

/**
 * A call's result is sought in this many later model calls, since a sub-agent's calls may come before the one with it.
 */
const CALLS_TO_LOOK_AHEAD = 3;

/** An error for spans that hold no model call or tool call, and only other work such as HTTP requests. */
export class NoActionsError extends UserError {}

/** If no span is an action of the agent, the error ends with `advice`, which says how to export the missing spans. */
export function tracesFromSpans(spans: readonly Span[], format: string, advice: string): AgentTrace[] {
  const runs = runsOf(spans);
  if (runs.length) return runs.map((run) => traceOf(run, format));
  const names = listed([...new Set(spans.slice(0, 100).map(({ name }) => showName(name)))]);
  throw new NoActionsError(
    `it holds ${counted(spans.length, "span")}${names && ` (${names})`}, and no model call or tool call. ${advice}`,
  );
}

function traceOf({ id, nodes, actions, firstMessages }: SpanRun, format: string): AgentTrace {
  pairWithRequests(actions);
  const list = new StepList();
  const models = actions.filter((action) => action.kind === "model");
  const hasToolSpans = actions.some(({ kind }) => kind === "tool");
  const issuers = new Map<ModelAction | undefined, TraceStep>();
  let answer: string | undefined;

  for (const [i, action] of actions.entries()) {
    const { facts } = action.node;
    const context = contextOf(action.node);
    if (action.kind === "tool") {
      const request = {
        id: action.callId,
        name: action.name,
        namespace: action.namespace,
        readOnly: facts.readOnly,
        arguments: action.input,
        outcome: action.outcome,
      };
      list.addToolCall(request, issuers.get(action.issuer), context);
    } else if (action.kind === "model") {
      const step = addModelCall(list, action, issuers.size ? nextUserMessages(action, actions[i - 1]!) : firstMessages);
      issuers.set(action, step);
      const later = action.unanswered.size ? models.slice(issuers.size, issuers.size + CALLS_TO_LOOK_AHEAD) : [];
      addSpanlessCalls(list, action, step, later, hasToolSpans);
      answer = action.reply?.calls.some((call) => !call.outcome) ? undefined : action.reply?.text;
    } else if (action.kind === "handoff") list.addHandoff(nameOf(action.node), context, action.input);
    else list.addRetrieval(facts.input, context);
  }

  for (const { facts } of nodes)
    if (facts.kind === "model" || facts.kind === "agent")
      for (const tools of toolsOffered(facts)) list.hints.learn(tools);
  for (const { tools, namespace } of models.flatMap(({ reply }) => reply?.listings ?? []))
    list.hints.learn(tools, namespace);
  const root = nodes.find(({ facts }) => facts.kind === "agent");
  const rootOutput = root?.facts.output;
  const trace = list.toTrace({
    format,
    id,
    agent: root?.agent,
    task: taskOf(firstMessages) ?? taskOf(historyOf((root ?? nodes[0]!).facts)),
    answer:
      answer ??
      (typeof rootOutput === "string" && decodeIfStructured(rootOutput) === rootOutput ? rootOutput : undefined),
    tokens: list.steps.some((step) => step.tokens) ? undefined : outermostUsage(nodes),
    duration: totalDurationOf(nodes),
    unrecorded: unrecordedIn(actions, models),
  });
  const error = errorOf(nodes);
  return error === undefined ? trace : { ...trace, metadata: { ...trace.metadata, error } };
}

function contextOf({ agent, span }: SpanNode): StepContext {
  return { agent, start: span.start, duration: span.duration };
}

/**
 * Returns what the user said since the last reply, if a model call goes on with a conversation. Only a call that follows
 * an answer can do so, which spares parsing the history of all others.
 */
function nextUserMessages({ node }: ModelAction, previous: Action): Turn[] {
  if (previous.kind !== "model" || !previous.reply || previous.reply.calls.some((call) => !call.outcome)) return [];
  const history = historyOf(node.facts);
  const last = history.findLastIndex(({ kind }) => kind === "model");
  const repeated = history[last];
  const goesOn = repeated?.kind === "model" && repeated.text.trim() === previous.reply.text.trim();
  return goesOn ? history.slice(last + 1).filter(({ kind }) => kind === "user") : [];
}

function addModelCall(list: StepList, { node, reply }: ModelAction, messages: readonly Turn[]): TraceStep {
  const { model, tokens, error } = node.facts;
  const prompts = messages.flatMap((turn) =>
    turn.kind === "user" || turn.kind === "system" ? { role: turn.kind, text: turn.text } : [],
  );
  const call = {
    agent: node.agent,
    start: node.span.start,
    duration: node.span.duration,
    text: reply?.text ?? "",
    model: model ?? reply?.model,
    tokens: mergeUsage(tokens, reply?.tokens),
    error,
    isCutOff: reply?.isCutOff || isLengthLimit(node.facts.finishReason),
  };
  return list.addModelCall(call, prompts);
}

/**
 * Adds the calls that a model asked for and that have no span. Such a call counts as run if the provider ran it, if a
 * later model call was given its result, or if no tool at all has a span. Otherwise it is recorded as only a request,
 * which is also what becomes of a structured answer that the model gives as a call.
 */
function addSpanlessCalls(
  list: StepList,
  action: ModelAction,
  issuer: TraceStep,
  later: readonly ModelAction[],
  hasToolSpans: boolean,
): void {
  const results: ResultFinder[] = [];
  for (const call of action.unanswered) {
    let { outcome } = call;
    for (let k = 0; !outcome && k < later.length; k++) {
      results[k] ??= resultFinder(historyOf(later[k]!.node.facts));
      outcome = results[k]!(call);
    }
    list.addToolCall({ ...call, outcome, isUnrun: call.isUnrun || (!outcome && hasToolSpans) }, issuer, {
      agent: action.node.agent,
    });
  }
}

type ResultFinder = (call: ToolRequest) => Outcome | undefined;

function resultFinder(history: readonly Turn[]): ResultFinder {
  const byId = new Map(
    history.flatMap((turn) => (turn.kind === "result" && turn.callId ? [[turn.callId, turn] as const] : [])),
  );
  const newest = history
    .slice(history.findLastIndex(({ kind }) => kind === "model") + 1)
    .filter((turn) => turn.kind === "result");
  return ({ id, name }) => {
    const known = id === undefined ? undefined : byId.get(id);
    const k = known ? -1 : newest.findIndex((turn) => turn.name === name && !(id && turn.callId));
    return known ?? (k === -1 ? undefined : newest.splice(k, 1)[0]);
  };
}

/**
 * Sums the usage of the outermost spans that have any, for when no model call has token counts. Inner spans repeat part
 * of the usage of outer ones.
 */
function outermostUsage(nodes: readonly SpanNode[]): TokenUsage | undefined {
  const counts = nodes.flatMap(({ facts, usageAbove }) => (!usageAbove && facts.tokens) || []);
  return counts.length ? counts.reduce(addUsage) : undefined;
}

function totalDurationOf(nodes: readonly SpanNode[]): number | undefined {
  let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const { facts, span } of nodes) {
    if (!facts.kind || span.start === undefined) continue;
    first = Math.min(first, span.start);
    last = Math.max(last, span.start + (span.duration ?? 0));
  }
  return durationOf(first, last);
}

/**
 * Says what the tracer left out. Tracers can be set to omit content, and two such runs would look alike whatever they
 * did.
 */
function unrecordedIn(actions: readonly Action[], models: readonly ModelAction[]): Unrecorded | undefined {
  const inputs = actions.flatMap((action) => {
    if (action.kind === "model") return [...action.unanswered].map((call) => call.arguments);
    return action.kind === "tool" ? [action.input] : [];
  });
  // A call that failed has no reply anyway, so it does not show that replies are omitted.
  const omitsReplies = models.some(({ node }) => node.facts.error === undefined) && models.every(({ reply }) => !reply);
  const hasToolSpans = actions.some(({ kind }) => kind === "tool");
  if (!hasToolSpans && (omitsReplies || models.some(({ reply }) => reply?.isUnread))) return "tool_calls";
  const omitsArguments = omitsReplies && inputs.every((input) => isObject(input) && !Object.keys(input).length);
  return omitsArguments || inputs.some((input) => input === undefined || input === null) ? "tool_arguments" : undefined;
}
