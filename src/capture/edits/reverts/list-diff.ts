// Finds how today's list differs from a recorded one, and turns the differences into splices that also fit other runs.

import { intern } from "../../../core/collections.js";
import { type Json, stringifyJson } from "../../../core/json.js";
import { holdsStandIn } from "../../../core/redaction/stand-ins.js";
import type { Splice, SpliceContext } from "../../../core/request-edits.js";
import type { Cassette } from "../../../core/schemas/cassette.js";
import { align, type Symbols, UNPAIRED } from "../../../engine/align/align.js";
import { formatOf, isTime } from "../../../engine/times/spelling.js";
import { areSiblingIds } from "../../replay/tokens.js";
import { mapTokens, shapeOf, varyingTokensIn } from "./shapes.js";
import { placesIn } from "./splices.js";

/**
 * A splice's context has at most this many items. Text that repeats for longer offers no stable place for a splice, and
 * the limit keeps the search linear.
 */
const MAX_CONTEXT = 20;

/** In one hunk, the recording has `to` in place of today's items from `start` up to `end`. */
export interface Hunk {
  start: number;
  end: number;
  to: Json[];
}

/**
 * Pairs items of the same kind, and prefers those of the same shape. Items that are left over, or whose pair fails
 * `isKept`, make up the hunks.
 */
export function compareLists(
  recorded: readonly Json[],
  items: readonly Json[],
  kindOf: (item: Json) => string,
  isKept: (recorded: Json, item: Json) => boolean = () => true,
): { pairs: [recorded: number, today: number][]; hunks: Hunk[] } {
  const table = new Map<string, number>();
  const symbolsOf = (list: readonly Json[]): Symbols => {
    const call = Int32Array.from(list, (item) => intern(table, kindOf(item) + shapeOf(item)));
    return { signature: Int32Array.from(list, (item) => intern(table, kindOf(item))), call, work: call };
  };
  const partners = [...align(symbolsOf(recorded), symbolsOf(items)).entries()];
  const pairs = partners.filter(([i, j]) => j !== UNPAIRED && isKept(recorded[i]!, items[j]!));
  const hunks: Hunk[] = [];
  let [next, start] = [0, 0];
  for (const [i, end] of [...pairs, [recorded.length, items.length] as const]) {
    if (i > next || end > start) hunks.push({ start, end, to: recorded.slice(next, i) });
    [next, start] = [i + 1, end + 1];
  }
  return { pairs, hunks };
}

/**
 * Returns the splices that undo these hunks, or none if one of them cannot be undone in a live run. `mayTouch` says
 * which items may be taken out, put in, or relied on as context.
 */
export function splicesOf(
  hunks: readonly Hunk[],
  items: readonly Json[],
  volatile: Cassette["volatile"],
  mayTouch: (item: Json) => boolean = () => true,
): Splice[] {
  const isUsable = (item: Json): boolean => mayTouch(item) && !hasStandIn(item);
  const shapes = items.map(shapeOf);
  const [allFrom, allTo] = [hunks.flatMap(({ start, end }) => items.slice(start, end)), hunks.flatMap(({ to }) => to)];
  const ownTokens = counterparts(varyingTokensIn(allTo), varyingTokensIn(allFrom), volatile);
  if (!ownTokens || !allTo.every(isUsable)) return [];

  const contextOf = ({ start, end }: Hunk, above: number, below: number): SpliceContext[] => {
    for (let size = 0; size <= MAX_CONTEXT; size++) {
      const [first, last] = [Math.max(0, start - above * size), end + below * size];
      const [stretch, context] = [
        items.slice(first, last),
        { shapes: shapes.slice(first, last), offset: start - first },
      ];
      if (!stretch.every(isUsable)) break;
      if (stretch.some(isDistinctive) && placesIn(shapes, context).length === 1) return [context];
    }
    return [];
  };
  const splices = hunks.map((hunk) => ({
    from: items.slice(hunk.start, hunk.end),
    to: mapTokens(hunk.to, (token) => ownTokens.get(token) ?? token) as Json[],
    // Context on one side is enough, since the other side may be text that differs from run to run.
    contexts: [...contextOf(hunk, 1, 0), ...contextOf(hunk, 0, 1)],
  }));
  return splices.every(({ contexts }) => contexts.length) ? splices : [];
}

/**
 * A mask, a placeholder or a hash stands for text that the recording does not have, so it must not be sent to a model.
 */
function hasStandIn(value: Json): boolean {
  const text = stringifyJson(value);
  return holdsStandIn(text) || /\[agentdiff:|hash:[\da-f]{32}/.test(text);
}

/** A blank line is in nearly every text, so it cannot say where a splice belongs. */
function isDistinctive(item: Json): boolean {
  return typeof item !== "string" || item.trim() !== "";
}

/**
 * Maps each volatile token of the recording, such as its date, to today's token. Returns undefined if one has no
 * counterpart, since a splice would then put back a stale value.
 */
function counterparts(
  recorded: readonly string[],
  today: readonly string[],
  volatile: Cassette["volatile"],
): Map<string, string> | undefined {
  const free = new Set(today.filter((token) => !recorded.includes(token)));
  const found = new Map<string, string>();
  for (const old of new Set(recorded.filter((token) => volatile.has(token) && !today.includes(token)))) {
    const own = [...free].find((token) =>
      isTime(old) ? isTime(token) && formatOf(token) === formatOf(old) : areSiblingIds(old, token),
    );
    if (own === undefined) return undefined;
    free.delete(own);
    found.set(old, own);
  }
  return found;
}
