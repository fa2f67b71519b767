import { compilePattern } from "../patterns.js";
import type { RedactionRule } from "../schemas/settings.js";
import { MASK } from "./stand-ins.js";

type Action = RedactionRule["action"];

const HASH = /^hash:[\da-f]{32}$/;
const HASH_LENGTH = "hash:".length + 32;
const HASHED = /(hash:[\da-f]{32})/;
const REDACTED = /(\[REDACTED\]|hash:[\da-f]{32})/;

/**
 * The user's `[redaction]` rules. A field rule picks a field by its key or its path, and a text rule picks parts of any
 * text by a pattern.
 *
 * A `path` is the dotted path of an object within a payload. It is undefined outside any payload, where field rules do
 * not apply.
 */
export class UserRules {
  readonly hasFieldRules: boolean;
  private readonly fieldRules: RedactionRule[];
  private readonly textRules: { action: Action; pattern: RegExp }[];

  constructor(
    rules: readonly RedactionRule[],
    private readonly hashKey: string,
  ) {
    this.fieldRules = rules.filter((rule) => !rule.value_pattern);
    this.hasFieldRules = this.fieldRules.length > 0;
    this.textRules = rules.flatMap(({ action, value_pattern }) =>
      value_pattern ? { action, pattern: compilePattern(value_pattern, "g") } : [],
    );
  }

  /** Returns a keyed hash of `text`. Text that is already such a hash is returned as it is. */
  hash(text: string): string {
    // node:crypto is loaded on first use, since it would slow the start of every command and few configs hash.
    const { createHmac } = process.getBuiltinModule("node:crypto");
    return HASH.test(text)
      ? text
      : `hash:${createHmac("sha256", this.hashKey).update(text).digest("hex").slice(0, 32)}`;
  }

  /** Returns the action of the first field rule that matches the member `key` of the object at `path`. */
  actionFor(key: string, path: string | undefined): Action | undefined {
    if (path === undefined || !this.hasFieldRules) return undefined;
    const has = (text: string, part = ""): boolean => text.toLowerCase().includes(part.toLowerCase());
    const memberPath = this.pathOf(key, path);
    return this.fieldRules.find((rule) => has(key, rule.key_pattern) && has(memberPath, rule.path_pattern))?.action;
  }

  /** Returns the path of the member `key`. Only field rules read paths, so without them it is always empty. */
  pathOf(key: string, path: string | undefined): string {
    return path === undefined || !this.hasFieldRules ? "" : path ? `${path}.${key}` : key;
  }

  applyTextRules(text: string): string {
    if (!this.textRules.length) return text;
    let redacted = text;
    for (const { action, pattern } of this.textRules) {
      const rewrite = (match: string): string =>
        !match || action === "drop" ? "" : action === "hash" ? this.hash(match) : MASK;
      redacted = rewriteBetween(REDACTED, redacted, (part) => part.replace(pattern, rewrite));
    }
    return redacted;
  }
}

/** Rewrites `text` but leaves its hashes alone, so that redacting a second time does not mask them. */
export function rewriteBetweenHashes(text: string, rewrite: (part: string) => string): string {
  return text.length >= HASH_LENGTH && text.includes("hash:") ? rewriteBetween(HASHED, text, rewrite) : rewrite(text);
}

/** Rewrites the parts of `text` that `kept` does not capture. */
function rewriteBetween(kept: RegExp, text: string, rewrite: (part: string) => string): string {
  return text
    .split(kept)
    .map((part, i) => (i % 2 ? part : rewrite(part)))
    .join("");
}
