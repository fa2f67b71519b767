// This module finds the agent's actions among spans, and pairs each tool's span with the model's request for it.
import { sameValue } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { isObject, type Json } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decoded } from "../../core/python-literal.js";
import { type Field, objectOf } from "../fields.js";
import type { Outcome, ToolRequest } from "../step-list.js";
import { type Reply, replyOf, toolArguments, toolOutcome } from "./content.js";
import { type Node, nameOf, TOOL_PREFIX } from "./tree.js";

export interface ModelAct {
  kind: "model";
  node: Node;
  /** The model's reply, or undefined if its output was not recorded. */
  reply: Reply | undefined;
  /** The calls that the model asked for and that have no span. */
  unanswered: Set<ToolRequest>;
}

interface ToolAct {
  kind: "tool";
  node: Node;
  name: string;
  namespace?: string;
  callId: string | undefined;
  input: Field;
  outcome: Outcome;
  issuer?: ModelAct;
}

export type Act = ModelAct | ToolAct | { kind: "handoff" | "retrieval"; node: Node; input?: Field };

/** A span's arguments are compared with at most this many of the latest requests for its tool. */
const MOST_TO_COMPARE = 32;

export function actsOf(nodes: readonly Node[]): Act[] {
  const own = nodes.filter(({ isRepeat }) => !isRepeat);
  const hasToolSpans = own.some(({ meaning }) => meaning.kind === "tool");
  const namesModels = own.some(({ meaning }) => meaning.kind === "model" && meaning.model && meaning.tokens);
  const requested = new Set<string | undefined>();
  return own.flatMap((node): Act | [] => {
    const { kind, model, tokens, error } = node.meaning;
    if (kind === "model") {
      const reply = replyOf(node.meaning);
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
    const outcome = toolOutcome(node.meaning, error);
    const callId = node.meaning.callId ?? outcome.callId;
    return {
      kind: "tool",
      node,
      name: nameOf(node),
      namespace: node.meaning.namespace,
      callId,
      input: toolArguments(node.meaning.input),
      outcome,
    };
  });
}

interface Request {
  call: ToolRequest;
  issuer: ModelAct;
}

/**
 * Pairs tools and hand-offs with the requests for them. A request supplies the arguments if the span lacks them, or has
 * their values without their names.
 */
export function pairWithRequests(acts: readonly Act[]): void {
  const byId = new Map<string | undefined, Request>();
  const byName = new Map<string, Request[]>();
  const lastByAgent = new Map<string | undefined, ModelAct>();
  const isOpen = (request: Request | undefined): request is Request =>
    request?.issuer.unanswered.has(request.call) ?? false;
  for (const act of acts) {
    if (act.kind === "model") {
      lastByAgent.set(act.node.agent, act);
      for (const call of act.reply?.calls.toReversed() ?? []) {
        const request = { call, issuer: act };
        if (call.id) byId.set(call.id, request);
        ensure(byName, call.name, () => []).push(request);
      }
    } else if (act.kind === "handoff") {
      const unanswered = lastByAgent.get(act.node.agent)?.unanswered;
      const call = [...(unanswered ?? [])].find(({ name }) => name.startsWith("transfer_to_"));
      if (call) unanswered!.delete(call);
      act.input = call?.arguments;
    } else if (act.kind === "tool") {
      const named = byName.get(act.name) ?? [];
      while (named.length && !isOpen(named.at(-1))) named.pop();
      const known = byId.get(act.callId);
      const request = isOpen(known) ? known : likeliest(named.slice(-MOST_TO_COMPARE).filter(isOpen), act.input);
      const last = lastByAgent.get(act.node.agent);
      act.issuer = request?.issuer ?? (last?.reply ? undefined : last);
      if (!request) continue;
      request.issuer.unanswered.delete(request.call);
      act.namespace = request.call.namespace ?? act.namespace;
      act.callId ??= request.call.id;
      if (!isObject(act.input) && fits(request.call, act.input)) act.input = request.call.arguments;
    }
  }
}

function likeliest(requests: readonly Request[], input: Field): Request | undefined {
  return (requests.length > 1 && requests.findLast(({ call }) => fits(call, input))) || requests.at(-1);
}

/** Tells whether a span's input could be this request's arguments, with or without their names. */
function fits(call: ToolRequest, input: Field): boolean {
  if (input === undefined || input === null || input === "") return true;
  const asked = objectOf(decoded(call.arguments));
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
