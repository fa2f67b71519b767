import { canonical, valueKey } from "../canonical.js";
import { isObject, type Json, type JsonLeaf, type JsonObject, mapLeaves, stringifyJson } from "../json.js";
import { jsonProblem } from "../payload.js";
import { decodeIfStructured } from "../python-literal.js";
import { maskInWords } from "./commands.js";
import { mayNameValues, rewriteNamedValues, type ValueRedaction } from "./named-values.js";
import { maskPersonalNumbers } from "./personal-numbers.js";
import { hintInContext, hintOf, type NameHint, type Scope } from "./secret-names.js";
import { isForm, isSecret } from "./secret-values.js";
import { MASK, type MaskSecret } from "./stand-ins.js";
import { type ColumnOf, headerIn, rewriteRows } from "./tables.js";
import { listOrTextIn, maskInList, maskInText, mayHoldUnnamedSecret } from "./unnamed-secrets.js";
import type { UserRules } from "./user-rules.js";

const MAX_ROUNDS = 5;
/** In a provider's request or response, the objects under these keys hold the user's data. */
const PAYLOAD_KEY = /^(?:input|args|arguments|metadata|function_?[rR]esponse)$/;

const FLAG = /^--?([\w-]+)$/;
const ONLY_A_NUMBER = /^[\d -]{11,19}$/;
const SHORTEST_PHRASE = 12;
const LIST_ITEM_HINT: NameHint = { secrecy: "if random", scope: "tokens" };

/** What a key says about the value under it. */
export interface Field {
  /** The key with any secret in it redacted. */
  key: string;
  hint?: NameHint;
  /** Whether the key says that a number under it is not a card number, as `order_id` does. */
  namesOtherNumber: boolean;
  /** The key's hint inside an object of each scope. It is computed on first use. */
  byScope?: Record<Scope, NameHint | undefined>;
}

/** The decisions that depend on what has been learned about secrets so far. The `Redactor` makes them. */
export interface Masking {
  fieldOf(key: string): Field;
  /** Returns the stand-in for a value whose name gives this hint, or undefined if the value is not to be masked. */
  standInFor(value: JsonLeaf, hint: NameHint | undefined): string | undefined;
  mask: MaskSecret;
  /** Masks what needs no name to be recognised: known secrets, well-known shapes, and the user's patterns. */
  maskByValue(text: string): string;
  maskEchoes(text: string): string;
}

/**
 * Goes through JSON, text and command lines, and gives each value to `Masking` with the name that it appears under.
 * JSON may hold text that encodes more JSON, so the methods for the two call each other.
 */
export class Walker {
  /** Whether the value being walked is under a key such as `order_id`, and so is not a card number. */
  private keepsNumbers = false;

  constructor(
    private readonly masking: Masking,
    private readonly rules: UserRules,
  ) {}

  /**
   * `path` is the value's dotted path within a payload, and is undefined outside any payload. `isSchema` says that the
   * value is the `properties` of a JSON Schema.
   */
  redactValue(value: Json, path: string | undefined, hint?: NameHint, isSchema = false): Json {
    if (typeof value === "string") return this.masking.standInFor(value, hint) ?? this.redactText(value, path ?? "");
    if (Array.isArray(value)) return this.redactList(value, path, hint);
    if (isObject(value)) return this.redactObject(value, path, hint, isSchema);
    return this.masking.standInFor(value, hint) ?? value;
  }

  /** A stand-in can end a word and so expose another secret, so a text that changed is redacted again. */
  redactText(text: string, path: string, rounds = MAX_ROUNDS): string {
    const hasNames = mayNameValues(text);
    const value = hasNames && text.includes("{") ? decodeIfStructured(text) : text;
    if (value !== text && !jsonProblem(value)) return this.redactEncoded(text, value, path);
    const byValue = this.masking.maskByValue(text);
    const byName = hasNames ? rewriteNamedValues(byValue, (name) => this.valueRedactionOf(name, path)) : byValue;
    const byPosition = this.maskByPosition(byName, path);
    const isOtherNumber = this.keepsNumbers && ONLY_A_NUMBER.test(text);
    const redacted = this.masking.maskEchoes(isOtherNumber ? byPosition : maskPersonalNumbers(byPosition));
    return redacted === text || !rounds ? redacted : this.redactText(redacted, path, rounds - 1);
  }

  /** In a command, a flag names the word after it, as in `--api-key KEY`. */
  redactCommand(words: readonly string[]): string[] {
    const [at, masked] = maskInWords(words, this.masking.mask) ?? [];
    return words.map((word, i) => {
      if (i === at) return masked!;
      const [, flag, value] = /^(--?[\w-]+)=(.+)/s.exec(word) ?? [];
      const standIn = flag && this.standInForFlag(flag, value!);
      if (standIn) return `${flag}=${standIn}`;
      return this.redactText(this.maskAfterFlag(words, i) ?? word, "");
    });
  }

  private redactObject(
    object: JsonObject,
    path: string | undefined,
    outer: NameHint | undefined,
    isSchema: boolean,
  ): JsonObject {
    // With no field rules, a member of a payload needs none of the checks in `redactMember`.
    const isPlain = path !== undefined && !this.rules.hasFieldRules;
    let changes: Map<string, Json | undefined> | undefined;
    for (const key in object) {
      const field = this.masking.fieldOf(key);
      const old = object[key]!;
      const byName =
        (key === "value" || key === "Value" ? this.hintOfLabel(object) : undefined) ?? hintInScope(field, key, outer);
      const hint = byName && hintInContext(byName, key, object, outer);
      const { keepsNumbers } = this;
      this.keepsNumbers = field.namesOtherNumber;
      const header = Array.isArray(old) && Array.isArray(old[0]) ? headerIn(object) : undefined;
      const given = header ? rewriteRows(old as Json[], this.columnsAt(path), header) : old;
      const item = isPlain ? this.redactValue(given, path, hint) : this.redactMember(key, given, path, hint, isSchema);
      this.keepsNumbers = keepsNumbers;
      if (item === old && field.key === key) continue;
      changes ??= new Map();
      changes.set(key, item);
    }
    return changes ? this.withChanges(object, changes) : object;
  }

  /** Applies the user's field rule for a member, if there is one. It returns undefined if the rule drops the member. */
  private redactMember(
    key: string,
    value: Json,
    path: string | undefined,
    hint: NameHint | undefined,
    isSchema: boolean,
  ): Json | undefined {
    const action = this.rules.actionFor(key, path);
    if (action === "keep") return value;
    if (action === "drop") return undefined;
    if (action === "mask") return maskLeaves(value);
    if (action === "hash") return this.rules.hash(typeof value === "string" ? value : valueKey(canonical(value)));
    const isPayload = path !== undefined || (!isSchema && isObject(value) && PAYLOAD_KEY.test(key));
    const innerPath = isPayload ? this.rules.pathOf(key, path) : undefined;
    // A schema's `password` property describes a secret, and is not one.
    const isDescription = isSchema && isObject(value);
    return this.redactValue(
      value,
      innerPath,
      isDescription ? undefined : hint,
      key === "properties" && path === undefined,
    );
  }

  private withChanges(object: JsonObject, changes: Map<string, Json | undefined>): JsonObject {
    const entries = Object.entries(object).flatMap(([key, old]) => {
      const item = changes.has(key) ? changes.get(key) : old;
      return item === undefined ? [] : [[this.masking.fieldOf(key).key, item]];
    });
    return Object.fromEntries(entries);
  }

  /** Headers and variables are often listed as `{"name": "Authorization", "value": "..."}`. */
  private hintOfLabel(pair: JsonObject): NameHint | undefined {
    const label = pair.name ?? pair.key ?? pair.Name ?? pair.Key;
    return typeof label === "string" && /^[\w.-]{1,60}$/.test(label) ? this.masking.fieldOf(label).hint : undefined;
  }

  private redactList(given: Json[], path: string | undefined, hint: NameHint | undefined): Json[] {
    if (hint?.secrecy === "if a phrase" && given.length >= SHORTEST_PHRASE && isSecret(given.join(" "), "if a phrase"))
      return maskLeaves(given) as Json[];
    const list = given.length < 2 ? given : maskInList(given, this.columnsAt(path), this.masking.mask);
    // A list under `auth` or `token` more often holds names than credentials.
    const itemHint = hint?.secrecy === "if like a credential" ? { ...hint, ...LIST_ITEM_HINT } : hint;
    let copy: Json[] | undefined;
    for (let i = 0; i < list.length; i++) {
      const item = this.redactValue((i > 0 && this.maskAfterFlag(list, i)) || list[i]!, path, itemHint);
      if (item === list[i]) continue;
      copy ??= [...list];
      copy[i] = item;
    }
    return copy ?? list;
  }

  /** Returns the word at `index` of a command in masked form, if the flag before it shows that it is a secret. */
  private maskAfterFlag(words: readonly Json[], index: number): string | undefined {
    const flag = words[index - 1];
    const word = words[index];
    if (typeof flag !== "string" || flag[0] !== "-" || typeof word !== "string" || word[0] === "-") return undefined;
    if (words[0] === "curl" && /^(?:-u|--user)$/.test(flag)) return word.replace(/:.+/s, `:${MASK}`);
    return flag.startsWith("--no-") ? undefined : this.standInForFlag(flag, word);
  }

  private standInForFlag(flag: string, value: string): string | undefined {
    const name = FLAG.exec(flag)?.[1];
    return name === undefined ? undefined : this.masking.standInFor(value, this.masking.fieldOf(name).hint);
  }

  /** Redacts `value`, which `text` encodes. The text is written again only if that changes the value. */
  private redactEncoded(text: string, value: Json, path: string): string {
    const redacted = this.redactValue(value, path);
    return redacted === value ? text : stringifyJson(redacted);
  }

  private maskByPosition(text: string, path: string): string {
    if (!mayHoldUnnamedSecret(text)) return text;
    const value = listOrTextIn(text);
    if (value === undefined) return maskInText(text, this.columnsAt(path), this.masking.mask);
    return this.redactEncoded(text, value, path);
  }

  private columnsAt(path: string | undefined): ColumnOf {
    return (name, others) => {
      const { hint } = this.masking.fieldOf(name);
      if (!hint || this.rules.actionFor(name, path) === "keep") return undefined;
      const refined = hintInContext(hint, name, Object.fromEntries(others.map((other) => [other, null])), undefined);
      return (value) => this.masking.standInFor(value, refined) ?? value;
    };
  }

  private valueRedactionOf(name: string, path: string): ValueRedaction | undefined {
    const action = this.rules.actionFor(name, path);
    if (action === "keep" || name === "hash") return undefined;
    if (action) return { secrecy: "always", rewrite: (value) => (action === "hash" ? this.rules.hash(value) : MASK) };
    const { hint } = this.masking.fieldOf(name);
    const rewrite = (value: string): string => {
      // A code or an id is recognised by its form, so the rest of its URL or its sentence's full stop is left out.
      const bare = hint && isForm(hint.secrecy) ? value.replace(/[?#].*|[.!]$/, "") : value;
      return (this.masking.standInFor(bare, hint) ?? bare) + value.slice(bare.length);
    };
    return hint && { secrecy: hint.secrecy, rewrite };
  }
}

/** Returns the hint of a member's key, given `outer`, the hint of the name of the object that holds it. */
function hintInScope(field: Field, key: string, outer: NameHint | undefined): NameHint | undefined {
  if (key === "id" && outer?.secrecy === "if a session id") return outer;
  if (!outer?.scope) return field.hint;
  field.byScope ??= { secrets: hintOf(key, "secrets"), tokens: hintOf(key, "tokens") };
  return field.byScope[outer.scope];
}

/** Masks a value but keeps its shape, so that a replayed agent still finds the fields that it reads. */
function maskLeaves(value: Json): Json {
  return mapLeaves(value, (leaf) => (leaf === null || leaf === "" || typeof leaf === "boolean" ? leaf : MASK));
}
