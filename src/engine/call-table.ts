import { canonicalText, hashOf, sameValue } from "../core/canonical.js";
import { intern } from "../core/collections.js";
import type { JsonObject } from "../core/json.js";
import type { TraceStep } from "../core/schemas/trace.js";

const NONE = -1;

/**
 * Numbers each distinct call (type, name and arguments) and each distinct signature (type, name and argument keys).
 * Calls are found by a hash and confirmed by comparing: keying a Map by their JSON takes three times as long.
 */
export class CallTable {
  private readonly buckets: Int32Array;
  private readonly earlierInBucket: Int32Array;
  private readonly inputs: JsonObject[] = [];
  private readonly signatures: Int32Array;
  private readonly signatureIds = new Map<string, number>();
  /** This caches the last signature of each name, since the next call by that name nearly always has the same one. */
  private readonly lastByName = new Map<string, { type: string; keys: string[]; id: number }>();

  /** `capacity` is the most calls that the table will be given. */
  constructor(capacity: number) {
    this.buckets = new Int32Array(2 ** Math.ceil(Math.log2(2 * capacity + 1))).fill(NONE);
    this.earlierInBucket = new Int32Array(capacity);
    this.signatures = new Int32Array(capacity);
  }

  get size(): number {
    return this.inputs.length;
  }

  /** Returns the number of a step's call. `input` is the step's arguments in compared form (see `Run`). */
  intern(step: TraceStep, input: JsonObject): number {
    const signature = this.internSignature(step, Object.keys(input));
    const bucket = (hashOf(input) ^ signature) & (this.buckets.length - 1);
    for (let call = this.buckets[bucket]!; call !== NONE; call = this.earlierInBucket[call]!) {
      if (this.signatures[call] === signature && sameValue(this.inputs[call], input)) return call;
    }
    this.earlierInBucket[this.size] = this.buckets[bucket]!;
    this.buckets[bucket] = this.size;
    this.signatures[this.size] = signature;
    return this.inputs.push(input) - 1;
  }

  signatureOf(call: number): number {
    return this.signatures[call]!;
  }

  private internSignature({ step_type: type, name }: TraceStep, keys: string[]): number {
    const last = this.lastByName.get(name);
    if (last?.type === type && last.keys.length === keys.length && last.keys.every((key, i) => key === keys[i]))
      return last.id;
    // Canonical text holds no CR, which makes it a safe separator.
    const id = intern(this.signatureIds, [type, canonicalText(name), ...keys.toSorted()].join("\r"));
    this.lastByName.set(name, { type, keys, id });
    return id;
  }
}
