// This module links one trace's spans into a tree, orders them, and marks those that repeat another span's action.

import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { TokenUsage } from "../../core/schemas/trace.js";
import { FieldError } from "../fields.js";
import { completed, meaningOf } from "./meaning.js";
import type { Meaning, Span } from "./span.js";

export interface Node {
  span: Span;
  meaning: Meaning;
  agent?: string;
  children: Node[];
  /** The nearest model span above this one, with no tool between them. */
  modelAbove?: Node;
  toolAbove?: Node;
  /** The nearest span above this one that has token counts. */
  usageAbove?: Node;
  /** The number of model calls whose `usageAbove` is this span. */
  callsBelow: number;
  /** Whether another span records the same action. */
  isRepeat: boolean;
}

export const TOOL_PREFIX = /^(?:execute_tool|running tool:|tool_call|Tool:) /;
const OTHER_AFFIX = /^(?:invoke_agent|agent_run) |\.(?:tool|agent)$/g;

/** Returns the tool's or agent's name. If no attribute gives it, it is the span's name without the tracer's affixes. */
export function nameOf({ meaning, span }: Node): string {
  return (
    meaning.name ??
    span.name
      .replace(TOOL_PREFIX, "")
      .replace(OTHER_AFFIX, "")
      .replace(/^\[(.+)\]$/, "$1")
  );
}

/** Returns a node for each span, in start order if every span has a start time. */
export function nodesOf(spans: readonly Span[]): Node[] {
  const nodes = linked(spans);
  const isTimed = nodes.every(({ span }) => span.start !== undefined);
  // A quick tool can have the same start time as the model call that reads its result, so model calls go last in a tie.
  const rank = ({ meaning }: Node): number => Number(meaning.kind === "model");
  if (isTimed) nodes.sort((a, b) => a.span.start! - b.span.start! || rank(a) - rank(b));
  markRepeats(nodes);
  return nodes;
}

function linked(spans: readonly Span[]): Node[] {
  const byId = new Map<string | undefined, Node>();
  const nodes: Node[] = [];
  for (const span of spans) {
    const twin = span.id === undefined ? undefined : byId.get(span.id)?.span;
    if (twin && twin.name === span.name && twin.start === span.start) continue;
    const node: Node = { span, meaning: checkedMeaning(span), children: [], callsBelow: 0, isRepeat: false };
    if (span.id !== undefined) byId.set(span.id, node);
    nodes.push(node);
  }
  const pending = nodes.filter((node) => !byId.get(node.span.parentId)?.children.push(node));
  for (const root of pending) root.agent = ownAgent(root);
  for (let parent = pending.pop(); parent; parent = pending.pop()) {
    const { kind, tokens } = parent.meaning;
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

function checkedMeaning(span: Span): Meaning {
  try {
    const meaning = meaningOf(span);
    meaning.error = span.error || (meaning.error ?? span.error);
    return meaning;
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new UserError(`the span ${showName(span.name)}: ${error.message}`);
  }
}

function ownAgent(node: Node): string | undefined {
  return node.meaning.agent ?? (node.meaning.kind === "agent" ? nameOf(node) : undefined);
}

/** Several layers of instrumentation may each make a span of one call, nested or side by side. */
function markRepeats(nodes: readonly Node[]): void {
  const calls = nodes.filter(({ meaning }) => meaning.kind === "model");
  for (const call of calls) if (call.modelAbove && !handsOver(call.modelAbove, call)) call.modelAbove.isRepeat = true;
  const last = new Map<Meaning["kind"], Node>();
  for (const node of nodes) {
    const { kind } = node.meaning;
    if (node.isRepeat || (kind !== "model" && kind !== "tool")) continue;
    const twin = [node.toolAbove, last.get(kind)].find(
      (other) => other?.meaning.kind === kind && isSameAct(other, node),
    );
    if (twin) completed(twin.meaning, node.meaning);
    else last.set(kind, node);
    node.isRepeat = twin !== undefined;
  }
  for (const call of calls) if (!call.isRepeat && call.usageAbove) call.usageAbove.callsBelow++;
  for (const call of calls) {
    const above = call.usageAbove;
    if (call.isRepeat || above?.callsBelow !== 1) continue;
    if (above.isRepeat) completed(call.meaning, above.meaning);
    else if (above.meaning.kind !== "model") call.meaning.tokens ??= above.meaning.tokens;
  }
}

/**
 * Tells whether `inner` belongs to an agent that `outer` handed over to, and so does not repeat it. Google ADK keeps a
 * model call's span open while that agent runs.
 */
function handsOver(outer: Node, inner: Node): boolean {
  const isTool = ({ meaning }: Node): boolean => meaning.name === "transfer_to_agent";
  return outer.agent !== inner.agent && !outer.children.includes(inner) && outer.children.some(isTool);
}

function isSameAct(first: Node, second: Node): boolean {
  const [a, b] = [first.meaning, second.meaning];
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
