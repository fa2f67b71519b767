import { canonical, valueKey } from "../canonical.js";
import { ensure } from "../collections.js";
import { isObject, type Json, type JsonLeaf, type JsonObject, mapLeaves, stringifyJson } from "../json.js";
import { compilePattern } from "../patterns.js";
import { jsonProblem } from "../payload.js";
import { decoded } from "../python-literal.js";
import type { CommandLine } from "../schemas/cassette.js";
import type { RedactionRule, Settings } from "../schemas/settings.js";
import { maskInWords } from "./commands.js";
import { Echoes, isDistinctive } from "./echoes.js";
import { KnownSecrets, SHORTEST_SECRET } from "./known-secrets.js";
import { mayNameValues, rewriteNamedValues, type Treatment } from "./named-values.js";
import { cardMask, maskPersonalNumbers, namesOtherNumber } from "./personal-numbers.js";
import { listOrTextIn, maskInList, maskInText, mayGiveAway } from "./places.js";
import { isAddress, isPublic } from "./public-values.js";
import {
  inContext,
  isSecretParameter,
  meaningOf,
  type Scope,
  type Suspicion,
  secrecyOfVariable,
  suspicionOf,
} from "./secret-names.js";
import { MASK, maskShapes } from "./secret-shapes.js";
import { isForm, isSecret } from "./secret-values.js";
import { SessionIds } from "./session-ids.js";
import { type ColumnOf, headerIn, rewriteRows } from "./tables.js";

export type Environment = Record<string, string | undefined>;
type Action = RedactionRule["action"];

/**
 * Version 1 masked by name alone. What it stored has no version, and its masks may stand for public values. Up to
 * version 2, the echoes of a secret stayed in clear.
 */
export const REDACTION_VERSION = 3;

const MOST_ROUNDS = 5;
const HASH = /^hash:[\da-f]{32}$/;
const HASH_LENGTH = "hash:".length + 32;
const HASHED = /(hash:[\da-f]{32})/;
const REDACTED = /(\[REDACTED\]|hash:[\da-f]{32})/;
/** The objects in a provider's protocol that hold the user's data. */
const PAYLOAD_KEY = /^(?:input|args|arguments|metadata|function_?[rR]esponse)$/;

const FLAG = /^--?([\w-]+)$/;
const ONLY_A_NUMBER = /^[\d -]{11,19}$/;
const SHORTEST_PHRASE = 12;
const MEMBER_OF_A_LIST: Suspicion = { secrecy: "if random", scope: "tokens" };

interface Field {
  /** The key itself, redacted. */
  key: string;
  suspicion?: Suspicion;
  /** Whether a number under it is no card's, as under `order_id`. */
  namesOtherNumber: boolean;
  within?: Record<Scope, Suspicion | undefined>;
}

/**
 * Takes secrets out of values. Redacting twice gives the same as once, so a redacted recording compares equal with a
 * fresh run. Unchanged parts are shared.
 */
export class Redactor {
  readonly hashesPrompts: boolean;
  private readonly known = new KnownSecrets();
  /** The secret variables whose values have come by. */
  readonly seenVariables: Set<string> = this.known.seenVariables;
  /** The variables that a recording may refer to, with their values. */
  readonly secretVariables: ReadonlyMap<string, string> = this.known.variables;
  sessions = new SessionIds();
  /** The echoes of the run in hand, after those that were learned for good. */
  private readonly echoes = [new Echoes()];
  /** While echoes are looked for, the secrets that had a name, with their stand-ins. */
  private named?: Map<string, string>;
  private readonly fieldRules: RedactionRule[];
  private readonly textRules: { action: Action; pattern: RegExp }[];
  private readonly fields = new Map<string, Field>();
  private readonly hashKey: string;
  /** Variables such as `USDC_TOKEN`, which hold an address. */
  private readonly publicVariables: [name: string, value: string][] = [];
  private sparesPublicValues = true;
  /** Whether the value in hand stands under a key such as `order_id`. */
  private sparesNumbers = false;

  constructor({ rules = [], prompts }: Settings["redaction"] = {}, ...environments: Environment[]) {
    this.hashesPrompts = prompts === "hash";
    this.hashKey = environments.find((env) => env.AGENTDIFF_HASH_KEY)?.AGENTDIFF_HASH_KEY ?? "agentdiff";
    this.fieldRules = rules.filter((rule) => !rule.value_pattern);
    this.textRules = rules.flatMap(({ action, value_pattern }) =>
      value_pattern ? { action, pattern: compilePattern(value_pattern, "g") } : [],
    );
    for (const [name, text] of environments.flatMap((env) => Object.entries(env))) {
      const value = text?.trim();
      if (!value) continue;
      if (isAddress(value) && isPublic(value, meaningOf(name))) this.publicVariables.push([name, value]);
      else this.known.learnVariable(name, value);
      // One that is too short to be masked inside other words is masked where it stands by itself.
      if (value.length < SHORTEST_SECRET && isDistinctive(value) && secrecyOfVariable(name) === "always")
        this.learnEcho(value, MASK);
    }
  }

  /** The version to store beside what it has redacted. */
  get version(): number | undefined {
    return this.sparesPublicValues ? REDACTION_VERSION : undefined;
  }

  /** From now on, masks public values too, so that a run compares equal with one whose masks may stand for them. */
  maskByNameAlone(): void {
    this.sparesPublicValues = false;
    for (const [name, value] of this.publicVariables) this.known.learnVariable(name, value);
    this.fields.clear();
  }

  /** Whether the parameter of a URL is to be masked. */
  readonly isCredential = (name: string, value: string): boolean =>
    isSecretParameter(name) && !(this.sparesPublicValues && isPublic(value, meaningOf(name)));

  /** From now on, masks `secret` wherever it stands. */
  learn(secret: string, variable?: string): void {
    if (this.known.learn(secret, variable)) this.fields.clear();
  }

  /** From now on, masks `word` where it stands by itself. */
  learnEcho(word: string, standIn: string): boolean {
    const isNew = this.echoes.at(-1)!.learn(word, standIn);
    if (isNew) this.fields.clear();
    return isNew;
  }

  /**
   * Learns the secrets that `redact` finds by a name, and calls it again if there are new ones. A hashed prompt would
   * not show a replay where they stood, so with those nothing is learned.
   */
  withEchoes<T>(redact: () => T): T {
    if (this.hashesPrompts || this.named) return redact();
    const named = new Map<string, string>();
    this.named = named;
    let redacted: T;
    try {
      redacted = redact();
    } finally {
      this.named = undefined;
    }
    const learned = [...named].filter(([secret, standIn]) => this.learnEcho(secret, standIn));
    return learned.length ? redact() : redacted;
  }

  /** The same for one of many runs. What is learned is then forgotten, so that no run depends on another. */
  inOneRun<T>(redact: () => T): T {
    if (this.named) return redact();
    const { sessions } = this;
    this.sessions = new SessionIds(sessions);
    this.echoes.push(new Echoes());
    try {
      return this.withEchoes(redact);
    } finally {
      this.sessions = sessions;
      if (!this.echoes.pop()!.isEmpty) this.fields.clear();
    }
  }

  replace(literal: string, standIn: string): void {
    this.known.replace(literal, standIn);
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
    return this.inRounds(text, path, MOST_ROUNDS);
  }

  /** A flag names the word after it, as in `--api-key KEY`. */
  commandLine(words: CommandLine): CommandLine {
    if (typeof words === "string") return this.text(words);
    const [at, masked] = maskInWords(words, this.hide) ?? [];
    return words.map((word, i) => {
      if (i === at) return masked!;
      const [, flag, value] = /^(--?[\w-]+)=(.+)/s.exec(word) ?? [];
      const standIn = flag && this.standInAfter(flag, value!);
      if (standIn) return `${flag}=${standIn}`;
      return this.text(this.afterFlag(words, i) ?? word);
    });
  }

  /** The word at `index` of a command, if the flag before it makes it a secret. */
  private afterFlag(words: readonly Json[], index: number): string | undefined {
    const flag = words[index - 1];
    const word = words[index];
    if (typeof flag !== "string" || flag[0] !== "-" || typeof word !== "string" || word[0] === "-") return undefined;
    if (words[0] === "curl" && /^(?:-u|--user)$/.test(flag)) return word.replace(/:.+/s, `:${MASK}`);
    return flag.startsWith("--no-") ? undefined : this.standInAfter(flag, word);
  }

  private standInAfter(flag: string, value: string): string | undefined {
    const name = FLAG.exec(flag)?.[1];
    return name === undefined ? undefined : this.standInFor(value, this.fieldOf(name).suspicion);
  }

  /** Undefined if it is no secret. */
  private standInFor(value: JsonLeaf, suspicion: Suspicion | undefined): string | undefined {
    if (!suspicion || !isSecret(value, suspicion.secrecy)) return undefined;
    const text = String(value);
    if (isPublic(value, suspicion.meaning)) return this.sparesPublicValues ? undefined : MASK;
    // In a text, a card is found by its shape, after the user's rules have had their turn.
    if (suspicion.secrecy === "if a card") return typeof value === "string" ? undefined : cardMask(text);
    if (suspicion.secrecy !== "if a session id") return this.hide(text);
    const standIn = this.sessions.standInFor(text);
    this.named?.set(text, standIn);
    return standIn;
  }

  private readonly hide = (secret: string): string => {
    const bare = this.named && secret.replace(/^(?:basic|bearer|token) /i, "");
    if (bare && isDistinctive(bare) && !this.named!.has(bare)) this.named!.set(bare, MASK);
    return MASK;
  };

  private columnsAt(path: string | undefined): ColumnOf {
    return (name, others) => {
      const { suspicion } = this.fieldOf(name);
      if (!suspicion || this.ruleFor(name, path) === "keep") return undefined;
      const own = inContext(suspicion, name, Object.fromEntries(others.map((other) => [other, null])), undefined);
      return (value) => this.standInFor(value, own) ?? value;
    };
  }

  /** `path` is undefined outside any payload. */
  private walk(value: Json, path: string | undefined, suspicion?: Suspicion, isSchema = false): Json {
    if (typeof value === "string")
      return this.standInFor(value, suspicion) ?? this.inRounds(value, path ?? "", MOST_ROUNDS);
    if (Array.isArray(value)) return this.list(value, path, suspicion);
    if (!isObject(value)) return this.standInFor(value, suspicion) ?? value;
    let changes: Map<string, Json | undefined> | undefined;
    for (const key in value) {
      const field = this.fieldOf(key);
      const old = value[key]!;
      const named =
        (key === "value" || key === "Value" ? this.byLabel(value) : undefined) ?? inScope(field, key, suspicion);
      const own = named && inContext(named, key, value, suspicion);
      const isPlain = path !== undefined && !this.fieldRules.length;
      const { sparesNumbers } = this;
      this.sparesNumbers = field.namesOtherNumber;
      const header = Array.isArray(old) && Array.isArray(old[0]) ? headerIn(value) : undefined;
      const given = header ? rewriteRows(old as Json[], this.columnsAt(path), header) : old;
      const item = isPlain ? this.walk(given, path, own) : this.member(key, given, path, own, isSchema);
      this.sparesNumbers = sparesNumbers;
      if (item === old && field.key === key) continue;
      changes ??= new Map();
      changes.set(key, item);
    }
    return changes ? this.rebuilt(value, changes) : value;
  }

  private list(given: Json[], path: string | undefined, suspicion: Suspicion | undefined): Json[] {
    if (
      suspicion?.secrecy === "if a phrase" &&
      given.length >= SHORTEST_PHRASE &&
      isSecret(given.join(" "), "if a phrase")
    )
      return masked(given) as Json[];
    const list = given.length < 2 ? given : maskInList(given, this.columnsAt(path), this.hide);
    // A list under `auth` or `token` is more often of names than of credentials.
    const ofItems = suspicion?.secrecy === "if like a credential" ? { ...suspicion, ...MEMBER_OF_A_LIST } : suspicion;
    let copy: Json[] | undefined;
    for (let i = 0; i < list.length; i++) {
      const item = this.walk((i > 0 && this.afterFlag(list, i)) || list[i]!, path, ofItems);
      if (item === list[i]) continue;
      copy ??= [...list];
      copy[i] = item;
    }
    return copy ?? list;
  }

  /** Headers and variables are often listed as `{"name": "Authorization", "value": "..."}`. */
  private byLabel(pair: JsonObject): Suspicion | undefined {
    const label = pair.name ?? pair.key ?? pair.Name ?? pair.Key;
    return typeof label === "string" && /^[\w.-]{1,60}$/.test(label) ? this.fieldOf(label).suspicion : undefined;
  }

  private rebuilt(object: JsonObject, changes: Map<string, Json | undefined>): JsonObject {
    const entries = Object.entries(object).flatMap(([key, old]) => {
      const item = changes.has(key) ? changes.get(key) : old;
      return item === undefined ? [] : [[this.fieldOf(key).key, item]];
    });
    return Object.fromEntries(entries);
  }

  /** Undefined if it is dropped. A schema's `password` property describes a secret, and is none. */
  private member(
    key: string,
    value: Json,
    path: string | undefined,
    suspicion: Suspicion | undefined,
    isSchema: boolean,
  ): Json | undefined {
    const action = this.ruleFor(key, path);
    if (action === "keep") return value;
    if (action === "drop") return undefined;
    if (action === "mask") return masked(value);
    if (action === "hash") return this.hash(typeof value === "string" ? value : valueKey(canonical(value)));
    const isPayload = path !== undefined || (!isSchema && isObject(value) && PAYLOAD_KEY.test(key));
    const inner = isPayload ? this.below(path, key) : undefined;
    const describes = isSchema && isObject(value);
    return this.walk(value, inner, describes ? undefined : suspicion, key === "properties" && path === undefined);
  }

  private below(path: string | undefined, key: string): string {
    return path === undefined || !this.fieldRules.length ? "" : path ? `${path}.${key}` : key;
  }

  private ruleFor(key: string, path: string | undefined): Action | undefined {
    if (path === undefined || !this.fieldRules.length) return undefined;
    const has = (text: string, part = ""): boolean => text.toLowerCase().includes(part.toLowerCase());
    const place = this.below(path, key);
    return this.fieldRules.find((one) => has(key, one.key_pattern) && has(place, one.path_pattern))?.action;
  }

  private fieldOf(key: string): Field {
    return this.fields.get(key) ?? ensure(this.fields, key, () => this.newField(key));
  }

  private newField(key: string): Field {
    const redacted = this.withoutEchoes(this.byValue(key));
    return { key: redacted, suspicion: suspicionOf(key), namesOtherNumber: namesOtherNumber(key) };
  }

  /** What takes a secret's place may end a word, and so lay bare another secret. */
  private inRounds(text: string, path: string, rounds: number): string {
    const hasNames = mayNameValues(text);
    const value = hasNames && text.includes("{") ? decoded(text) : text;
    if (value !== text && !jsonProblem(value)) {
      const redacted = this.walk(value, path);
      return redacted === value ? text : stringifyJson(redacted);
    }
    const byName = hasNames ? this.byName(this.byValue(text), path) : this.byValue(text);
    const byPlace = this.byPlace(byName, path);
    const isOtherNumber = this.sparesNumbers && ONLY_A_NUMBER.test(text);
    const redacted = this.withoutEchoes(isOtherNumber ? byPlace : maskPersonalNumbers(byPlace));
    return redacted === text || !rounds ? redacted : this.inRounds(redacted, path, rounds - 1);
  }

  private byName(text: string, path: string): string {
    return rewriteNamedValues(text, (name) => this.treatmentOf(name, path));
  }

  private byPlace(text: string, path: string): string {
    if (!mayGiveAway(text)) return text;
    const value = listOrTextIn(text);
    if (value === undefined) return maskInText(text, this.columnsAt(path), this.hide);
    const redacted = this.walk(value, path);
    return redacted === value ? text : stringifyJson(redacted);
  }

  private withoutEchoes(text: string): string {
    let redacted = text;
    for (let i = 0; i < this.echoes.length; i++) redacted = this.echoes[i]!.rewrite(redacted);
    return redacted;
  }

  private treatmentOf(name: string, path: string): Treatment | undefined {
    const action = this.ruleFor(name, path);
    if (action === "keep" || name === "hash") return undefined;
    if (action) return { secrecy: "always", rewrite: (value) => (action === "hash" ? this.hash(value) : MASK) };
    const { suspicion } = this.fieldOf(name);
    const rewrite = (value: string): string => {
      // A code or an id has a form, which the rest of its URL or the end of its sentence would spoil.
      const own = suspicion && isForm(suspicion.secrecy) ? value.replace(/[?#].*|[.!]$/, "") : value;
      return (this.standInFor(own, suspicion) ?? own) + value.slice(own.length);
    };
    return suspicion && { secrecy: suspicion.secrecy, rewrite };
  }

  private byValue(text: string): string {
    let redacted = this.known.rewrite(text);
    const hasHash = redacted.length >= HASH_LENGTH && redacted.includes("hash:");
    redacted = hasHash
      ? outside(HASHED, redacted, (part) => maskShapes(part, this.isCredential))
      : maskShapes(redacted, this.isCredential);
    return this.textRules.length ? this.byTextRules(redacted) : redacted;
  }

  private byTextRules(text: string): string {
    let redacted = text;
    for (const { action, pattern } of this.textRules) {
      const rewrite = (match: string): string =>
        !match || action === "drop" ? "" : action === "hash" ? this.hash(match) : MASK;
      redacted = outside(REDACTED, redacted, (part) => part.replace(pattern, rewrite));
    }
    return redacted;
  }
}

function inScope(field: Field, key: string, outer: Suspicion | undefined): Suspicion | undefined {
  if (key === "id" && outer?.secrecy === "if a session id") return outer;
  if (!outer?.scope) return field.suspicion;
  field.within ??= { secrets: suspicionOf(key, "secrets"), tokens: suspicionOf(key, "tokens") };
  return field.within[outer.scope];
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
