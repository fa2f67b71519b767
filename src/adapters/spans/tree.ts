// This module links one trace's spans into a tree, orders them, and marks those that repeat another span's action.

import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { TokenUsage } from "../../core/schemas/trace.js";
import { FieldError } from "../fields.js";
import type { Span, SpanFacts } from "./span.js";
import { factsOf, fillGaps } from "./span-facts.js";

export interface SpanNode {
  span: Span;
  facts: SpanFacts;
  agent?: string;
  children: SpanNode[];
  /** The nearest model span above this one, with no tool between them. */
  modelAbove?: SpanNode;
  toolAbove?: SpanNode;
  /** The nearest span above this one that has token counts. */
  usageAbove?: SpanNode;
  /** The number of model calls whose `usageAbove` is this span. */
  callsBelow: number;
  /** Whether another span records the same action. */
  isRepeat: boolean;
}

export const TOOL_PREFIX = /^(?:execute_tool|running tool:|tool_call|Tool:) /;
const OTHER_AFFIX = /^(?:invoke_agent|agent_run) |\.(?:tool|agent)$/g;

/** Returns the tool's or agent's name. If no attribute gives it, it is the span's name without the tracer's affixes. */
export function nameOf({ facts, span }: SpanNode): string {
  return (
    facts.name ??
    span.name
      .replace(TOOL_PREFIX, "")
      .replace(OTHER_AFFIX, "")
      .replace(/^\[(.+)\]$/, "$1")
  );
}

/** Returns a node for each span, in start order if every span has a start time. */
export function nodesOf(spans: readonly Span[]): SpanNode[] {
  const nodes = linkSpans(spans);
  const isTimed = nodes.every(({ span }) => span.start !== undefined);
  // A quick tool can have the same start time as the model call that reads its result, so model calls go last in a tie.
  const rank = ({ facts }: SpanNode): number => Number(facts.kind === "model");
  if (isTimed) nodes.sort((a, b) => a.span.start! - b.span.start! || rank(a) - rank(b));
  markRepeats(nodes);
  return nodes;
}

function linkSpans(spans: readonly Span[]): SpanNode[] {
  const byId = new Map<string | undefined, SpanNode>();
  const nodes: SpanNode[] = [];
  for (const span of spans) {
    const duplicate = span.id === undefined ? undefined : byId.get(span.id)?.span;
    if (duplicate && duplicate.name === span.name && duplicate.start === span.start) continue;
    const node: SpanNode = { span, facts: checkedFactsOf(span), children: [], callsBelow: 0, isRepeat: false };
    if (span.id !== undefined) byId.set(span.id, node);
    nodes.push(node);
  }
  const pending = nodes.filter((node) => !byId.get(node.span.parentId)?.children.push(node));
  for (const root of pending) root.agent = ownAgent(root);
  for (let parent = pending.pop(); parent; parent = pending.pop()) {
    const { kind, tokens } = parent.facts;
    for (const child of parent.children) {
      child.agent = ownAgent(child) ?? parent.agent;
      child.modelAbove = kind === "model" ? parent : kind === "tool" ? undefined : parent.modelAbove;
      child.toolAbove = kind === "tool" ? parent : kind === "model" ? undefined : parent.toolAbove;
      child.usageAbove = tokens ? parent : parent.usageAbove;
      pending.push(child);
    }
  }
  return nodes;
}

function checkedFactsOf(span: Span): SpanFacts {
  try {
    const facts = factsOf(span);
    facts.error = span.error || (facts.error ?? span.error);
    return facts;
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new UserError(`the span ${showName(span.name)}: ${error.message}`);
  }
}

function ownAgent(node: SpanNode): string | undefined {
  return node.facts.agent ?? (node.facts.kind === "agent" ? nameOf(node) : undefined);
}

/** Several layers of instrumentation may each make a span of one call, nested or side by side. */
function markRepeats(nodes: readonly SpanNode[]): void {
  const calls = nodes.filter(({ facts }) => facts.kind === "model");
  for (const call of calls) if (call.modelAbove && !handsOver(call.modelAbove, call)) call.modelAbove.isRepeat = true;
  const last = new Map<SpanFacts["kind"], SpanNode>();
  for (const node of nodes) {
    const { kind } = node.facts;
    if (node.isRepeat || (kind !== "model" && kind !== "tool")) continue;
    const duplicate = [node.toolAbove, last.get(kind)].find(
      (other) => other?.facts.kind === kind && isSameAction(other, node),
    );
    if (duplicate) fillGaps(duplicate.facts, node.facts);
    else last.set(kind, node);
    node.isRepeat = duplicate !== undefined;
  }
  for (const call of calls) if (!call.isRepeat && call.usageAbove) call.usageAbove.callsBelow++;
  for (const call of calls) {
    const above = call.usageAbove;
    if (call.isRepeat || above?.callsBelow !== 1) continue;
    if (above.isRepeat) fillGaps(call.facts, above.facts);
    else if (above.facts.kind !== "model") call.facts.tokens ??= above.facts.tokens;
  }
}

/**
 * Tells whether `inner` belongs to an agent that `outer` handed over to, and so does not repeat it. Google ADK keeps a
 * model call's span open while that agent runs.
 */
function handsOver(outer: SpanNode, inner: SpanNode): boolean {
  const isTool = ({ facts }: SpanNode): boolean => facts.name === "transfer_to_agent";
  return outer.agent !== inner.agent && !outer.children.includes(inner) && outer.children.some(isTool);
}

function isSameAction(first: SpanNode, second: SpanNode): boolean {
  const [a, b] = [first.facts, second.facts];
  const overlaps = second.span.start! < first.span.start! + (first.span.duration ?? 0);
  if (a.kind === "tool") {
    if (nameOf(first) !== nameOf(second)) return false;
    if (a.callId && b.callId) return a.callId === b.callId && (overlaps || second.toolAbove === first);
    return second.toolAbove === first && (first.span.name !== second.span.name || a.input === b.input);
  }
  if (!overlaps) return false;
  if (a.responseId && b.responseId) return a.responseId === b.responseId;
  return first.span.name !== second.span.name && isSameUsage(a.tokens, b.tokens);
}

function isSameUsage(a: TokenUsage | undefined, b: TokenUsage | undefined): boolean {
  return (
    Boolean(a?.prompt_tokens) && a?.prompt_tokens === b?.prompt_tokens && a?.completion_tokens === b?.completion_tokens
  );
}
