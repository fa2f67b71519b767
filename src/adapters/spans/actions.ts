// This module finds the agent's actions among spans, and pairs each tool's span with the model's request for it.
import { sameValue } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { isObject, type Json } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import { type Field, objectOf } from "../fields.js";
import type { Outcome, ToolRequest } from "../step-list.js";
import { type Reply, replyOf, toolArguments, toolOutcome } from "./content.js";
import { nameOf, type SpanNode, TOOL_PREFIX } from "./tree.js";

export interface ModelAction {
  kind: "model";
  node: SpanNode;
  /** The model's reply, or undefined if its output was not recorded. */
  reply: Reply | undefined;
  /** The calls that the model asked for and that have no span. */
  unanswered: Set<ToolRequest>;
}

interface ToolAction {
  kind: "tool";
  node: SpanNode;
  name: string;
  namespace?: string;
  callId: string | undefined;
  input: Field;
  outcome: Outcome;
  issuer?: ModelAction;
}

/** Something that the agent did, and that becomes a step of its trace. Other spans, such as HTTP requests, do not. */
export type Action = ModelAction | ToolAction | { kind: "handoff" | "retrieval"; node: SpanNode; input?: Field };

/** A span's arguments are compared with at most this many of the latest requests for its tool. */
const MAX_REQUESTS_TO_COMPARE = 32;

export function actionsOf(nodes: readonly SpanNode[]): Action[] {
  const own = nodes.filter(({ isRepeat }) => !isRepeat);
  const hasToolSpans = own.some(({ facts }) => facts.kind === "tool");
  const namesModels = own.some(({ facts }) => facts.kind === "model" && facts.model && facts.tokens);
  const requested = new Set<string | undefined>();
  return own.flatMap((node): Action | [] => {
    const { kind, model, tokens, error } = node.facts;
    if (kind === "model") {
      const reply = replyOf(node.facts);
      // A program may mark a function of its own as a model call, though it calls none.
      const isBare = !model && !tokens && !reply?.tokens && !reply?.calls.length && !reply?.isUnread;
      if (namesModels && isBare && error === undefined) return [];
      for (const call of reply?.calls ?? []) requested.add(call.name);
      if (!hasToolSpans) requested.add(/^Action: *(\S+)/m.exec(reply?.text ?? "")?.[1]);
      return { kind, node, reply, unanswered: new Set(reply?.calls) };
    }
    if (kind === "handoff" || (kind === "retrieval" && !node.toolAbove)) return { kind, node };
    // Older tracers record a tool call as a plain span, which only its name identifies.
    const isTool =
      kind === "tool" ||
      (!hasToolSpans && kind === "other" && (requested.has(node.span.name) || TOOL_PREFIX.test(node.span.name)));
    if (!isTool) return [];
    const outcome = toolOutcome(node.facts, error);
    const callId = node.facts.callId ?? outcome.callId;
    return {
      kind: "tool",
      node,
      name: nameOf(node),
      namespace: node.facts.namespace,
      callId,
      input: toolArguments(node.facts.input),
      outcome,
    };
  });
}

interface Request {
  call: ToolRequest;
  issuer: ModelAction;
}

/**
 * Pairs tools and hand-offs with the requests for them. A request supplies the arguments if the span lacks them, or has
 * their values without their names.
 */
export function pairWithRequests(actions: readonly Action[]): void {
  const byId = new Map<string | undefined, Request>();
  const byName = new Map<string, Request[]>();
  const lastByAgent = new Map<string | undefined, ModelAction>();
  const isOpen = (request: Request | undefined): request is Request =>
    request?.issuer.unanswered.has(request.call) ?? false;
  for (const action of actions) {
    if (action.kind === "model") {
      lastByAgent.set(action.node.agent, action);
      for (const call of action.reply?.calls.toReversed() ?? []) {
        const request = { call, issuer: action };
        if (call.id) byId.set(call.id, request);
        ensure(byName, call.name, () => []).push(request);
      }
    } else if (action.kind === "handoff") {
      const unanswered = lastByAgent.get(action.node.agent)?.unanswered;
      const call = [...(unanswered ?? [])].find(({ name }) => name.startsWith("transfer_to_"));
      if (call) unanswered!.delete(call);
      action.input = call?.arguments;
    } else if (action.kind === "tool") {
      const named = byName.get(action.name) ?? [];
      while (named.length && !isOpen(named.at(-1))) named.pop();
      const known = byId.get(action.callId);
      const request = isOpen(known)
        ? known
        : likeliest(named.slice(-MAX_REQUESTS_TO_COMPARE).filter(isOpen), action.input);
      const last = lastByAgent.get(action.node.agent);
      action.issuer = request?.issuer ?? (last?.reply ? undefined : last);
      if (!request) continue;
      request.issuer.unanswered.delete(request.call);
      action.namespace = request.call.namespace ?? action.namespace;
      action.callId ??= request.call.id;
      if (!isObject(action.input) && fits(request.call, action.input)) action.input = request.call.arguments;
    }
  }
}

function likeliest(requests: readonly Request[], input: Field): Request | undefined {
  return (requests.length > 1 && requests.findLast(({ call }) => fits(call, input))) || requests.at(-1);
}

/** Tells whether a span's input could be this request's arguments, with or without their names. */
function fits(call: ToolRequest, input: Field): boolean {
  if (input === undefined || input === null || input === "") return true;
  const asked = objectOf(decodeIfStructured(call.arguments));
  if (jsonProblem(input)) return false;
  if (isObject(input)) return sameValue(asked, input);
  const values = Object.values(asked);
  const isAsked = (value: Field): boolean =>
    values.some(
      (one) =>
        sameValue(one, value) ||
        (typeof one !== "object" && typeof value !== "object" && String(one) === String(value)),
    );
  const isNamed = (value: Json): boolean =>
    isObject(value) && Object.keys(value).every((key) => sameValue(asked[key], value[key]));
  return isAsked(input) || (Array.isArray(input) && input.every((value) => isAsked(value) || isNamed(value)));
}
