import { ExactInteger, type Json, mapLeaves } from "../core/json.js";
import { isIdKey, leafText, TOKEN } from "./identifiers.js";

/** This suffix marks an id that was right in the earlier run, but is not the one that this run was given. */
const STALE = " (stale id)";

interface Replacement {
  text: string;
  /** If this is set, arguments are renamed only under these keys. Bare numbers need it: `amount: 8` is not ticket 8. */
  keys: ReadonlySet<string> | undefined;
}

/** Rewrites a run's ids as an earlier run had them, so that a newly generated id for the same thing is not a change. */
export class Renames {
  /** This maps each of this run's ids to the earlier run's. */
  readonly ids = new Map<string, Replacement>();
  /** This maps each replaced id of the earlier run to the same id marked as stale. */
  private readonly stale = new Map<string, Replacement>();

  add(own: string, earlier: string, keys: Replacement["keys"]): void {
    if (this.ids.has(own) || this.stale.has(earlier)) return;
    this.ids.set(own, { text: earlier, keys });
    this.stale.set(earlier, { text: earlier + STALE, keys });
  }

  /** Tells whether this run has an id of its own in place of one of the earlier run's. */
  replaces(earlier: string): boolean {
    return this.stale.has(earlier);
  }

  inArguments<T extends Json>(value: T): T {
    return this.ids.size ? this.apply(value, (_, { keys }, key) => !keys || keys.has(key)) : value;
  }

  inResult<T extends Json>(value: T): T {
    return this.ids.size ? this.apply(value, (id, _, key) => id.length >= 3 || isIdKey(key)) : value;
  }

  private apply<T extends Json>(value: T, applies: (id: string, replacement: Replacement, key: string) => boolean): T {
    return mapLeaves(value, (leaf, key) => {
      const rename = (id: string | undefined): string | undefined => {
        const replacement = id === undefined ? undefined : (this.ids.get(id) ?? this.stale.get(id));
        return replacement && applies(id!, replacement, key) ? replacement.text : undefined;
      };
      const whole = rename(leafText(leaf));
      if (whole !== undefined) return typeof leaf === "string" ? whole : asNumber(whole);
      return typeof leaf === "string" ? leaf.replace(TOKEN, (token) => rename(token) ?? token) : leaf;
    }) as T;
  }
}

function asNumber(text: string): Json {
  if (!/^-?\d+$/.test(text)) return text;
  return Number.isSafeInteger(Number(text)) ? Number(text) : new ExactInteger(text);
}
