// Learns where a recording's durations vary, and lets them differ there in a replay. Arguments are never masked.

import { digestOf } from "../../core/digest.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import { maskDurations } from "../../engine/durations/mask.js";
import { durationsIn, varyingPlaces } from "../../engine/durations/places.js";
import { Masking } from "../../engine/masking.js";
import { BLOCK_KEYS, isPromptKey, mapPrompts, toolResultIn } from "../protocols/conversation.js";
import { isModelRequest } from "../protocols/model-calls.js";

type Recording = Pick<Cassette, "exchanges" | "output" | "turns">;

/** Masks what the user's settings do, and the durations in these places of results and prompts. */
export class ReplayMasking extends Masking {
  private readonly ofArguments: Masking;
  private readonly places: ReadonlySet<string>;

  constructor(compare: Settings["compare"], { durations = [] }: Pick<Cassette, "durations">) {
    super(compare?.ignore, compare?.ignore_patterns);
    this.ofArguments = new Masking(compare?.ignore, compare?.ignore_patterns);
    this.places = new Set(durations);
  }

  override input(payload: JsonObject, tool: string): JsonObject {
    return this.ofArguments.input(payload, tool);
  }

  override output(payload: JsonObject | null, tool: string): JsonObject | null {
    return withoutDurations(this.ofArguments.output(payload, tool), this.places);
  }

  /** Some agents pass a tool's result on in a user's message, so prompts are masked too. */
  override text(text: string): string {
    return super.text(withoutDurations(text, this.places));
  }
}

export function withoutDurations<T extends Json>(value: T, places: ReadonlySet<string>): T {
  return places.size
    ? (maskDurations(value, ({ place }) => places.has(place) || places.has(digestOf(place))) as T)
    : value;
}

/**
 * Returns the places of the run's durations that vary. A sibling from before an edit gives only those that it lists.
 * With `hidesPrompts` they are digests, since a place is a few words of its line.
 */
export function learnDurations(
  run: Recording,
  siblings: readonly (Recording & Pick<Cassette, "durations"> & { varied?: unknown })[],
  hidesPrompts: boolean,
): string[] {
  if (!siblings.length) return [];
  const [own, ...others] = [run, ...siblings.filter(({ varied }) => !varied)].map((one) => durationsIn(textsOf(one)));
  const varying = varyingPlaces([own!, ...others]);
  const listed = new Set(siblings.flatMap(({ durations = [] }) => durations));
  const places = [...new Set(own!.map(({ place }) => place))];
  return places
    .filter((place) => varying.has(place) || listed.has(place) || listed.has(digestOf(place)))
    .map((place) => (hidesPrompts ? digestOf(place) : place))
    .sort();
}

/** Returns the results and prompts that a run sent to its model, and what it printed. */
function textsOf({ exchanges, output, turns = [] }: Recording): Set<Json> {
  const texts = new Set<Json>([output, ...turns.flatMap(({ reply }) => reply ?? [])]);
  const visited = new Set<Json>();
  const addResults = (item: Json): void => {
    const result = toolResultIn(item);
    if (result) texts.add(result.content ?? null);
    else if (isObject(item)) for (const key of BLOCK_KEYS) if (Array.isArray(item[key])) item[key].forEach(addResults);
  };
  for (const { request } of exchanges) {
    if (!isModelRequest(request)) continue;
    for (const part of Object.entries(request.body).flatMap(([key, value]) => (isPromptKey(key) ? value : []))) {
      if (visited.size === visited.add(part).size) continue;
      addResults(part);
      mapPrompts(part, (text) => {
        texts.add(text);
        return text;
      });
    }
  }
  return texts;
}
