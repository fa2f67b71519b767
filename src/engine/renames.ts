import { ExactInteger, type Json, mapLeaves } from "../core/json.js";
import { isIdKey, leafText, TOKEN } from "./identifiers.js";

/** Marks an id that was right in the earlier run but is not the one that this run was given. */
const STALE = " (stale id)";

interface Respelling {
  text: string;
  /** The only argument keys under which it is this id. A bare number needs them: `amount: 8` is not ticket 8. */
  keys: ReadonlySet<string> | undefined;
}

/** Spells a run's ids as an earlier run spelled them, so that a fresh id for the same thing is no change. */
export class Renames {
  /** By this run's id. */
  readonly ids = new Map<string, Respelling>();
  /** By the earlier run's id. */
  private readonly stale = new Map<string, Respelling>();

  add(own: string, earlier: string, keys: Respelling["keys"]): void {
    if (this.ids.has(own) || this.stale.has(earlier)) return;
    this.ids.set(own, { text: earlier, keys });
    this.stale.set(earlier, { text: earlier + STALE, keys });
  }

  /** Whether this run has an id of its own for one of the earlier run's. */
  replaces(earlier: string): boolean {
    return this.stale.has(earlier);
  }

  inArguments<T extends Json>(value: T): T {
    return this.ids.size ? this.apply(value, (_, { keys }, key) => !keys || keys.has(key)) : value;
  }

  inResult<T extends Json>(value: T): T {
    return this.ids.size ? this.apply(value, (id, _, key) => id.length >= 3 || isIdKey(key)) : value;
  }

  private apply<T extends Json>(value: T, applies: (id: string, respelling: Respelling, key: string) => boolean): T {
    return mapLeaves(value, (leaf, key) => {
      const respell = (id: string | undefined): string | undefined => {
        const respelling = id === undefined ? undefined : (this.ids.get(id) ?? this.stale.get(id));
        return respelling && applies(id!, respelling, key) ? respelling.text : undefined;
      };
      const whole = respell(leafText(leaf));
      if (whole !== undefined) return typeof leaf === "string" ? whole : asNumber(whole);
      return typeof leaf === "string" ? leaf.replace(TOKEN, (token) => respell(token) ?? token) : leaf;
    }) as T;
  }
}

function asNumber(text: string): Json {
  if (!/^-?\d+$/.test(text)) return text;
  return Number.isSafeInteger(Number(text)) ? Number(text) : new ExactInteger(text);
}
