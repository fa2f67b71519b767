// This module collects the facts that an answer, a result or a write's text states, whatever its wording.
import { ensure } from "../core/collections.js";
import { isObject, type Json, type JsonPath, parseJsonText } from "../core/json.js";
import { jsonProblem } from "../core/payload.js";
import { decisionsIn } from "./facts/decisions.js";
import { type Fact, factsIn, hintedBy, states } from "./facts/facts.js";
import { isProse } from "./facts/prose.js";

export interface StatedFact extends Fact {
  /** This is where the fact is in the value. */
  path: JsonPath;
  /** Facts are compared within one place, which is a field of a structure, or "" for all free text. */
  place: string;
  /** A label is a short value such as "approved" or `true`, and not an amount, a date, an id or an address. */
  isLabel?: true;
  /** A decision in free text, such as "approved", has the key of the decision that contradicts it. */
  opposite?: string;
  step?: number;
}

/** These keys describe how a run went, and not what it found. */
const TELEMETRY_KEY =
  /^(?:usage|model|version|steps|turns|iterations|attempts|confidence|score|logs?|trace|headers|thoughts?|reasoning)$|meta(?:data)?$|tokens|latency|duration|elapsed|^took|_ms$|tool_?calls|intermediate|^(?:run|trace|request|session|thread)_?id$|^(?:created|updated)(?:_?at)?$|timestamp/i;
const DIALOGUE_KEY = /^(?:messages|history|chat_history)$/;
/** Tags are removed except for their links, so that numbers in their styles are not read as facts. */
const HTML_TAG = /<\/?[a-z][a-z\d]*(?:\s[^<>]{0,1000})?>/gi;
const SUCCESS = /^(?:ok|okay|done|success|successful|succeeded|completed?|finished)$/;
const SUCCESS_KEY = "label:ok";
const LONGEST_LABEL = 40;

export class Statements {
  readonly facts: StatedFact[] = [];
  private readonly all = new Map<string, StatedFact>();
  private readonly byPlace = new Map<string, Map<string, StatedFact>>();
  private readonly texts: string[] = [];
  private lowerText?: string;
  private isHinted?: (fact: Fact) => boolean;

  /** Adds each fact of a value. `name` is the key that the value is under, which helps to tell prose from data. */
  add(value: Json, name: string, step?: number, path: JsonPath = []): this {
    if (Array.isArray(value)) {
      for (const [i, item] of value.entries())
        if (!DIALOGUE_KEY.test(name) || i === value.length - 1) this.add(item, name, step, [...path, i]);
    } else if (isObject(value)) {
      for (const key in value) if (!TELEMETRY_KEY.test(key)) this.add(value[key]!, key, step, [...path, key]);
    } else if (value !== null) {
      const text = String(value);
      // An MCP result holds its JSON as text.
      const inner = typeof value === "string" ? parseJsonText(text) : undefined;
      if (inner && !jsonProblem(inner, path.length)) return this.add(inner, name, step, path);
      if (isProse(name, text)) return this.addText(text, step, path);
      const place = JSON.stringify(path.filter((key) => typeof key === "string"));
      const facts = factsIn(text);
      this.texts.push(text);
      for (const fact of facts.length ? facts : labelIn(text)) this.keep({ ...fact, path, place, step });
    }
    return this;
  }

  addText(written: string, step?: number, path: JsonPath = []): this {
    const text = written.replace(HTML_TAG, (tag) => ` ${/href=["']([^"']*)/.exec(tag)?.[1] ?? ""} `);
    this.texts.push(text);
    for (const fact of factsIn(text)) this.keep({ ...fact, path, place: "", step });
    for (const decision of decisionsIn(text))
      this.keep({ ...decision, kind: "id", isLabel: true, path, place: "", step });
    return this;
  }

  /** Tells whether another run's fact is stated here too: in the same field or, if there is no such field, anywhere. */
  has(fact: StatedFact): boolean {
    // There are many ways to say yes, so a decision counts as stated unless it is contradicted.
    if (fact.opposite) return this.all.has(fact.key) || !this.all.has(fact.opposite);
    const place = fact.place ? this.byPlace.get(fact.place) : undefined;
    if (!fact.isLabel) return place ? states(place, fact) : this.mentions(fact);
    if (place)
      return place.has(fact.key) || (fact.key === SUCCESS_KEY && ![...place.values()].some((one) => one.isLabel));
    // Prose has many ways to say "ok" or `true`, so only another label in the same field contradicts those.
    if (fact.key === SUCCESS_KEY || /^(?:true|false)$/.test(fact.text)) return true;
    this.lowerText ??= ` ${wordsOf(this.texts.join(" "))} `;
    return this.lowerText.includes(` ${wordsOf(fact.text)} `);
  }

  /** Tells whether a fact is stated in any place. */
  mentions(fact: StatedFact): boolean {
    if (fact.isLabel) return this.all.has(fact.key);
    if (states(this.all, fact)) return true;
    this.isHinted ??= hintedBy(this.texts.join("\n"));
    return this.isHinted(fact);
  }

  private keep(fact: StatedFact): void {
    const place = ensure(this.byPlace, fact.place, () => new Map());
    if (place.has(fact.key)) return;
    place.set(fact.key, fact);
    this.facts.push(fact);
    ensure(this.all, fact.key, () => fact);
  }
}

function labelIn(text: string): (Fact & { isLabel: true })[] {
  const words = text.length > LONGEST_LABEL || text.startsWith("[") ? "" : wordsOf(text);
  return words ? [{ kind: "id", key: SUCCESS.test(words) ? SUCCESS_KEY : `label:${words}`, text, isLabel: true }] : [];
}

function wordsOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[\s!-/:-@[-`{-~]+/g, " ")
    .trim();
}
