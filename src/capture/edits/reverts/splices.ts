// Puts recorded items back into a list, such as a prompt's lines or a conversation's messages, wherever they now
// belong.
import type { Json } from "../../../core/json.js";
import type { Splice, SpliceContext } from "../../../core/request-edits.js";
import { mapTokens, shapeOf, varyingTokensIn } from "./shapes.js";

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

export function placesIn(list: readonly string[], { shapes, offset }: SpliceContext): number[] {
  return [...list.keys()].filter((at) => shapes.every((shape, i) => shape === list[at + i])).map((at) => at + offset);
}
