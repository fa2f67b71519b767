// Puts recorded items back into a list, such as a prompt's lines or a conversation's messages, wherever they now belong.
import type { Json } from "../../../core/json.js";
import { mapTokens, shapeOf, varyingTokensIn } from "./shapes.js";

/** A stretch of a list that holds a splice's `from` at `offset`. */
export interface Context {
  shapes: string[];
  offset: number;
}

export interface Splice {
  /** Today's items, as the replay that it was learned from had them. */
  from: Json[];
  /** The recorded items, with that replay's dates and ids. */
  to: Json[];
  /** The first of these that a list has says where the splice applies. */
  contexts: Context[];
}

export function applySplices(items: readonly Json[], splices: readonly Splice[]): Json[] {
  if (!splices.length) return [...items];
  const shapes = items.map(shapeOf);
  const found = splices.flatMap((splice) => placesOf(splice, shapes).map((at) => ({ ...splice, at })));
  const ownTokens = new Map<string, string | undefined>();
  for (const { from, at } of found) {
    const own = varyingTokensIn(items.slice(at, at + from.length));
    for (const [i, token] of varyingTokensIn(from).entries()) ownTokens.set(token, own[i]);
  }
  const pieces: Json[][] = [];
  let [last, next] = [-1, 0];
  for (const { from, to, at } of found.sort((a, b) => a.at - b.at)) {
    // Two texts with the same change give the same splice twice.
    if (at < next || at === last) continue;
    pieces.push(items.slice(next, at), mapTokens(to, (token) => ownTokens.get(token) ?? token) as Json[]);
    [last, next] = [at, at + from.length];
  }
  return [...pieces, items.slice(next)].flat();
}

function placesOf({ contexts }: Splice, shapes: readonly string[]): number[] {
  return contexts.map((context) => placesIn(shapes, context)).find((places) => places.length) ?? [];
}

export function placesIn(list: readonly string[], { shapes, offset }: Context): number[] {
  return [...list.keys()].filter((at) => shapes.every((shape, i) => shape === list[at + i])).map((at) => at + offset);
}
