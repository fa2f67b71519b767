import { decoded } from "../adapters/values.js";
import { canonical, valueKey } from "../model/canonical.js";
import type { CommandLine } from "../model/cassette.js";
import { ensure } from "../model/collections.js";
import { isObject, type Json, type JsonObject, mapLeaves, stringifyJson } from "../model/json.js";
import { compilePattern, literalPattern } from "../model/patterns.js";
import { jsonProblem } from "../model/payload.js";
import type { RedactionRule, Settings } from "../model/settings.js";
import { isSecretVariable, looksLikeCredential, type Secrecy, secrecyOf } from "./secret-names.js";
import { MASK, maskShapes, rewritePairs } from "./secret-shapes.js";

export type Environment = Record<string, string | undefined>;
type Action = RedactionRule["action"];

const SHORTEST_SECRET = 8;
const MOST_ROUNDS = 5;
/** Defaults and stand-ins that are ordinary words. Masking them would mask prose. */
const NO_SECRET =
  /^(?:password|postgres|changeme|localhost|placeholder|undefined|disabled|required|anything|not-needed)$/i;
const HASH = /^hash:[\da-f]{32}$/;
const HASHED = /(hash:[\da-f]{32})/;
const REDACTED = /(\[REDACTED\]|hash:[\da-f]{32})/;
/** The objects in a provider's protocol that hold the user's data. */
const PAYLOAD_KEY = /^(?:input|args|arguments|metadata|function_?[rR]esponse)$/;

interface Field {
  /** The key itself, redacted. */
  key: string;
  secrecy: Secrecy;
}

/**
 * Takes secrets out of values. Redacting twice gives the same as once, so a redacted recording compares equal with a
 * fresh run. Unchanged parts are shared.
 */
export class Redactor {
  readonly hashesPrompts: boolean;
  /** The secret variables whose values have come by. */
  readonly seenVariables = new Set<string>();
  private readonly fieldRules: RedactionRule[];
  private readonly textRules: { action: Action; pattern: RegExp }[];
  private readonly literals = new Map<string, { standIn: string; variables: string[] }>();
  private readonly fields = new Map<string, Field>();
  private anyLiteral?: RegExp;
  private readonly hashKey: string;

  constructor({ rules = [], prompts }: Settings["redaction"] = {}, ...environments: Environment[]) {
    this.hashesPrompts = prompts === "hash";
    this.hashKey = environments.find((env) => env.AGENTDIFF_HASH_KEY)?.AGENTDIFF_HASH_KEY ?? "agentdiff";
    this.fieldRules = rules.filter((rule) => !rule.value_pattern);
    this.textRules = rules.flatMap(({ action, value_pattern }) =>
      value_pattern ? { action, pattern: compilePattern(value_pattern, "g") } : [],
    );
    for (const [name, value] of environments.flatMap((env) => Object.entries(env)))
      if (value && isSecretVariable(name)) this.learn(value, name);
  }

  /** From now on, masks `secret` wherever it stands. */
  learn(secret: string, variable?: string): void {
    const value = secret.trim();
    if (value.length < SHORTEST_SECRET || NO_SECRET.test(value) || value === MASK) return;
    if (this.literals.has(value) && !variable) return;
    for (const spelling of new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])) {
      if (!this.literals.has(spelling)) this.replace(spelling, MASK);
      if (variable) this.literals.get(spelling)!.variables.push(variable);
    }
  }

  replace(literal: string, standIn: string): void {
    this.literals.set(literal, { standIn, variables: [] });
    this.anyLiteral = undefined;
    this.fields.clear();
  }

  hash(text: string): string {
    // Loaded here, since it adds to the start of every command and few configs hash anything.
    const { createHmac } = process.getBuiltinModule("node:crypto");
    return HASH.test(text)
      ? text
      : `hash:${createHmac("sha256", this.hashKey).update(text).digest("hex").slice(0, 32)}`;
  }

  /** The user's data: arguments, results, or the body of an API of theirs. */
  payload<T extends Json>(value: T): T {
    return this.walk(value, "") as T;
  }

  /** A provider's request or response. The user's field rules apply only to the payloads in it. */
  protocol<T extends Json>(value: T): T {
    return this.walk(value, undefined) as T;
  }

  /** Text that spells a value is redacted as that value, and rewritten only if that changes it. */
  text(text: string, path = ""): string {
    const value = text.includes("{") ? decoded(text) : text;
    if (value === text || jsonProblem(value)) return this.plainText(text, path);
    const redacted = this.walk(value, path);
    return redacted === value ? text : stringifyJson(redacted);
  }

  /** A flag names the word after it, as in `--api-key KEY`. */
  commandLine(words: CommandLine): CommandLine {
    if (typeof words === "string") return this.text((this.commandLine(words.split(" ")) as string[]).join(" "));
    return words.map((word, i) => {
      const flag = /^--?([\w-]+)$/.exec(words[i - 1] ?? "")?.[1];
      const isSecret = flag && !word.startsWith("-") && this.actionOn(flag, word, undefined);
      return isSecret
        ? MASK
        : this.text(
            word.replace(/^(--?)([\w-]+)=(.+)/s, (whole, dashes, name, value) =>
              this.actionOn(name, value, undefined) ? `${dashes}${name}=${MASK}` : whole,
            ),
          );
    });
  }

  /** `path` is undefined outside any payload. */
  private walk(value: Json, path: string | undefined, isSchema = false): Json {
    if (typeof value === "string") return this.text(value, path);
    if (Array.isArray(value)) {
      const items = value.map((item) => this.walk(item, path));
      return items.some((item, i) => item !== value[i]) ? items : value;
    }
    if (!isObject(value)) return value;
    let changes: Map<string, Json | undefined> | undefined;
    for (const key in value) {
      const field = this.fieldOf(key);
      const old = value[key]!;
      const isPlain = field.secrecy === "never" && path !== undefined && !this.fieldRules.length;
      const item = isPlain ? this.walk(old, path) : this.member(key, old, path, isSchema);
      if (item === old && field.key === key) continue;
      changes ??= new Map();
      changes.set(key, item);
    }
    return changes ? this.rebuilt(value, changes) : value;
  }

  private rebuilt(object: JsonObject, changes: Map<string, Json | undefined>): JsonObject {
    const entries = Object.entries(object).flatMap(([key, old]) => {
      const item = changes.has(key) ? changes.get(key) : old;
      return item === undefined ? [] : [[this.fieldOf(key).key, item]];
    });
    return Object.fromEntries(entries);
  }

  /** Undefined if it is dropped. A schema's `password` property describes a secret, and is none. */
  private member(key: string, value: Json, path: string | undefined, isSchema: boolean): Json | undefined {
    const action = isSchema && isObject(value) ? undefined : this.actionOn(key, value, path);
    if (action === "keep") return value;
    if (action === "drop") return undefined;
    if (action === "mask") return masked(value);
    if (action === "hash") return this.hash(typeof value === "string" ? value : valueKey(canonical(value)));
    const isPayload = path !== undefined || (!isSchema && isObject(value) && PAYLOAD_KEY.test(key));
    const inner = isPayload ? this.below(path, key) : undefined;
    return this.walk(value, inner, key === "properties" && path === undefined);
  }

  private below(path: string | undefined, key: string): string {
    return path === undefined || !this.fieldRules.length ? "" : path ? `${path}.${key}` : key;
  }

  private actionOn(key: string, value: Json, path: string | undefined): Action | undefined {
    if (path !== undefined && this.fieldRules.length) {
      const has = (text: string, part = ""): boolean => text.toLowerCase().includes(part.toLowerCase());
      const place = this.below(path, key);
      const rule = this.fieldRules.find((one) => has(key, one.key_pattern) && has(place, one.path_pattern));
      if (rule) return rule.action;
    }
    const { secrecy } = this.fieldOf(key);
    if (secrecy === "never") return undefined;
    const isCredential = typeof value === "string" && looksLikeCredential(value) && !REDACTED.test(value);
    return secrecy === "always" || isCredential ? "mask" : undefined;
  }

  private fieldOf(key: string): Field {
    return (
      this.fields.get(key) ?? ensure(this.fields, key, () => ({ key: this.byValue(key), secrecy: secrecyOf(key) }))
    );
  }

  /** What takes a secret's place may end a word, and so lay bare another secret. */
  private plainText(text: string, path: string, rounds = MOST_ROUNDS): string {
    const redacted = this.onceOver(text, path);
    return redacted === text || !rounds ? redacted : this.plainText(redacted, path, rounds - 1);
  }

  private onceOver(text: string, path: string): string {
    const redacted = this.byValue(text);
    if (!redacted.includes(":") && !redacted.includes("=")) return redacted;
    return rewritePairs(redacted, (name, value) => {
      const action = name === "hash" ? undefined : this.actionOn(name, value, path);
      return !action || action === "keep" ? value : action === "hash" ? this.hash(value) : MASK;
    });
  }

  private byValue(text: string): string {
    let redacted = text;
    if (this.literals.size && text.length >= SHORTEST_SECRET) {
      this.anyLiteral ??= new RegExp(literalPattern(this.literals.keys()), "g");
      if (text.search(this.anyLiteral) !== -1)
        redacted = text.replace(this.anyLiteral, (literal) => {
          const { standIn, variables } = this.literals.get(literal)!;
          for (const name of variables) this.seenVariables.add(name);
          return standIn;
        });
    }
    redacted = redacted.includes(":") ? outside(HASHED, redacted, maskShapes) : maskShapes(redacted);
    for (const { action, pattern } of this.textRules) {
      const rewrite = (match: string): string =>
        !match || action === "drop" ? "" : action === "hash" ? this.hash(match) : MASK;
      redacted = outside(REDACTED, redacted, (part) => part.replace(pattern, rewrite));
    }
    return redacted;
  }
}

/** `marks` captures what must be left as it is. */
function outside(marks: RegExp, text: string, rewrite: (part: string) => string): string {
  return text
    .split(marks)
    .map((part, i) => (i % 2 ? part : rewrite(part)))
    .join("");
}

/** The shape stays, so that a replayed agent finds the fields that it reads. */
function masked(value: Json): Json {
  return mapLeaves(value, (leaf) => (leaf === null || leaf === "" || typeof leaf === "boolean" ? leaf : MASK));
}
