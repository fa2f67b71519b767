// This module makes runs comparable when they were redacted differently. A mask from an earlier version, or from
// another tool, may stand for a value that this version leaves in clear.

import { ensure } from "../collections.js";
import { repliesAsAnswers } from "../dialogue.js";
import { forEachLeaf, isObject, type Json, mapLeaves, valueAt } from "../json.js";
import { type ComparedPart, mapCompared, placeOf } from "../map-trace.js";
import type { AgentTrace, TraceStep } from "../schemas/trace.js";
import { Echoes, echoesIn } from "./echoes.js";
import { isAddress } from "./public-values.js";
import { REDACTION_VERSION, Redactor } from "./redactor.js";
import { MASK } from "./stand-ins.js";

const WORD = /\w{32,44}/g;
/** Each text of an older run is compared with at most this many, which keeps the search linear. */
const MAX_TEXTS_PER_PLACE = 20;

/** Every compared run goes through this check, so it is written to copy nothing. */
export function holdsMask({ steps, final_output, metadata }: AgentTrace): boolean {
  const inStep = (step: TraceStep): boolean =>
    hasMask(step.input_payload) || hasMask(step.output_payload) || hasMask(step.error_message);
  return [final_output, ...repliesAsAnswers({ metadata })].some(hasMask) || steps.some(inStep);
}

function hasMask(value: Json): boolean {
  if (typeof value === "string") return value.includes(MASK);
  if (Array.isArray(value)) return value.some(hasMask);
  if (isObject(value)) for (const key in value) if (hasMask(value[key]!)) return true;
  return false;
}

/** Masks the same values in all the runs, whatever redacted each, so that an unchanged value does not look changed. */
export function alignMasks(traces: readonly AgentTrace[]): readonly AgentTrace[] {
  return withPublicValuesAlike(withEchoesAlike(traces));
}

/**
 * Masks the echoes in runs that an older version redacted. That version masked a secret only where it had a name, so
 * the masks in a newer run are used to find where else the secret appears.
 */
function withEchoesAlike(traces: readonly AgentTrace[]): readonly AgentTrace[] {
  const isNew = (trace: AgentTrace): boolean => trace.metadata?.redaction_version === REDACTION_VERSION;
  const isOld = (trace: AgentTrace): boolean => !isNew(trace) && holdsMask(trace);
  if (!traces.some(isNew) || !traces.some(isOld)) return traces;
  const maskedTexts = new Map<string, Set<string>>();
  forEachText(traces.filter(isNew), (text, key, part, step) => {
    const texts = text.includes(MASK) && ensure(maskedTexts, placeOf(key, part, step), () => new Set());
    if (texts && texts.size < MAX_TEXTS_PER_PLACE) texts.add(text);
  });
  const inClear = new Set<string>();
  forEachText(traces.filter(isNew), (text) => inClear.add(text));
  return traces.map((trace) => {
    if (!isOld(trace)) return trace;
    const echoes = new Echoes();
    forEachText([trace], (text, key, part, step) => {
      for (const masked of inClear.has(text) ? [] : (maskedTexts.get(placeOf(key, part, step)) ?? []))
        for (const [word, standIn] of echoesIn(text, masked)) if (standIn === MASK) echoes.learn(word, MASK);
    });
    return mapCompared(trace, (value) =>
      mapLeaves(value, (leaf) => (typeof leaf === "string" ? echoes.rewrite(leaf) : leaf)),
    );
  });
}

/** If one of the runs has a mask of unknown origin, masks the public values in the same place of every run. */
function withPublicValuesAlike(traces: readonly AgentTrace[]): readonly AgentTrace[] {
  const unversioned = traces.filter((trace) => !trace.metadata?.redaction_version && holdsMask(trace));
  if (!unversioned.length) return traces;
  const places = placesOfMasks(unversioned);
  const redactor = new Redactor();
  redactor.maskByNameAlone();
  // An address that was in a variable such as `USDC_TOKEN` was masked under every name. So an address that those runs
  // never show in clear may be behind any of their masks.
  const inClear = addressesIn(unversioned);
  const maskAddress = (word: string): string => (isAddress(word) && !inClear.has(word) ? MASK : word);
  return traces.map((trace) =>
    mapCompared(trace, (payload, part, step) => {
      const merged = (value: Json, masked: Json | undefined, key: string): Json => {
        if (Array.isArray(value)) return value.map((item, i) => merged(item, valueAt(masked, [i]), key));
        if (isObject(value)) {
          const entries = Object.entries(value);
          return Object.fromEntries(entries.map(([name, item]) => [name, merged(item, valueAt(masked, [name]), name)]));
        }
        if (masked === undefined || !places.has(placeOf(key, part, step))) return value;
        return typeof masked === "string" ? masked.replace(WORD, maskAddress) : masked;
      };
      return merged(payload, redactor.payload(payload), "");
    }),
  );
}

function placesOfMasks(traces: readonly AgentTrace[]): Set<string> {
  const places = new Set<string>();
  forEachText(traces, (text, key, part, step) => text.includes(MASK) && places.add(placeOf(key, part, step)));
  return places;
}

function addressesIn(traces: readonly AgentTrace[]): Set<string> {
  const addresses = new Set<string>();
  forEachText(traces, (text) => {
    for (const word of text.match(WORD) ?? []) if (isAddress(word)) addresses.add(word);
  });
  return addresses;
}

function forEachText(
  traces: readonly AgentTrace[],
  visit: (text: string, key: string, part: ComparedPart, step?: TraceStep) => unknown,
): void {
  for (const trace of traces) {
    mapCompared(trace, (value, part, step) => {
      forEachLeaf(value, (leaf, key) => typeof leaf === "string" && visit(leaf, key, part, step));
      return value;
    });
  }
}
