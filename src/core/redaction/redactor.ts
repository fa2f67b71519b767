import { ensure } from "../collections.js";
import type { Environment } from "../environment.js";
import type { Json, JsonLeaf } from "../json.js";
import type { CommandLine } from "../schemas/cassette.js";
import type { Settings } from "../schemas/settings.js";
import { Echoes, isDistinctive } from "./echoes.js";
import { KnownSecrets, SHORTEST_SECRET } from "./known-secrets.js";
import { cardMask, namesOtherNumber } from "./personal-numbers.js";
import { isAddress, isPublic } from "./public-values.js";
import { type RedactedPart, RedactedParts } from "./redacted-parts.js";
import { hintOf, isSecretParameter, type NameHint, otherMeaningOf, secrecyOfVariable } from "./secret-names.js";
import { maskShapes } from "./secret-shapes.js";
import { isSecret } from "./secret-values.js";
import { SessionIds } from "./session-ids.js";
import { MASK } from "./stand-ins.js";
import { rewriteBetweenHashes, UserRules } from "./user-rules.js";
import { type Field, type Masking, Walker } from "./walker.js";

/**
 * Redacted runs store this version. Version 1 masked by name alone and stored no version, so its masks may stand for
 * public values. Versions 1 and 2 left the echoes of a secret in clear.
 */
export const REDACTION_VERSION = 3;

/**
 * Takes secrets out of values, and remembers the secrets that it learns along the way. Redacting twice gives the same
 * result as redacting once, so a redacted recording compares equal with a new run. Unchanged parts are not copied.
 */
export class Redactor {
  readonly hashesPrompts: boolean;
  private readonly known = new KnownSecrets();
  /** The secret variables whose values have appeared in what was redacted. */
  readonly seenVariables: Set<string> = this.known.seenVariables;
  /** The variables that a recording may refer to, with their values. */
  readonly secretVariables: ReadonlyMap<string, string> = this.known.variables;
  sessions = new SessionIds();
  /** The first item holds the echoes that are kept for good. `inOneRun` adds an item for the current run's. */
  private readonly echoes = [new Echoes()];
  /** While `withEchoes` runs, this collects the secrets that were found by a name, with their stand-ins. */
  private namedSecrets?: Map<string, string>;
  /** This cache holds redacted keys, so it is cleared whenever the known secrets change. */
  private readonly fields = new Map<string, Field>();
  private readonly parts = new RedactedParts();
  /** While a repeated part is redacted, this collects the texts in which known secrets are looked for. */
  private searched?: string[];
  /** The variables, such as `USDC_TOKEN`, whose name suggests a secret but whose value is a public address. */
  private readonly publicVariables: [name: string, value: string][] = [];
  private keepsPublicValues = true;
  private readonly rules: UserRules;
  private readonly walker: Walker;

  constructor({ rules = [], prompts }: Settings["redaction"] = {}, ...environments: Environment[]) {
    this.hashesPrompts = prompts === "hash";
    const hashKey = environments.find((env) => env.AGENTDIFF_HASH_KEY)?.AGENTDIFF_HASH_KEY ?? "agentdiff";
    this.rules = new UserRules(rules, hashKey);
    const masking: Masking = {
      fieldOf: (key) => this.fieldOf(key),
      standInFor: (value, hint) => this.standInFor(value, hint),
      mask: (secret) => this.mask(secret),
      maskByValue: (text) => this.maskByValue(text),
      maskEchoes: (text) => this.maskEchoes(text),
    };
    this.walker = new Walker(masking, this.rules);
    for (const [name, text] of environments.flatMap((env) => Object.entries(env))) {
      const value = text?.trim();
      if (!value) continue;
      if (isAddress(value) && isPublic(value, otherMeaningOf(name))) this.publicVariables.push([name, value]);
      else this.known.learnVariable(name, value);
      // A secret that is too short to be masked inside other words is masked where it is a whole word.
      if (value.length < SHORTEST_SECRET && isDistinctive(value) && secrecyOfVariable(name) === "always")
        this.learnEcho(value, MASK);
    }
  }

  /** The version to store with what was redacted. After `maskByNameAlone` there is none, as in version 1. */
  get version(): number | undefined {
    return this.keepsPublicValues ? REDACTION_VERSION : undefined;
  }

  /** What was redacted under one revision may be redacted differently under a later one. */
  get revision(): number {
    return this.parts.revision;
  }

  /** From now on, masks public values too, so that a run compares equal with one whose masks may stand for them. */
  maskByNameAlone(): void {
    this.keepsPublicValues = false;
    for (const [name, value] of this.publicVariables) this.known.learnVariable(name, value);
    this.forget();
  }

  /** Tells whether a URL's parameter is to be masked. */
  readonly isCredential = (name: string, value: string): boolean =>
    isSecretParameter(name) && !(this.keepsPublicValues && isPublic(value, otherMeaningOf(name)));

  /** From now on, masks `secret` wherever it appears. */
  learn(secret: string, variable?: string): void {
    if (this.known.learn(secret, variable)) this.forget(secret);
  }

  /** From now on, replaces `word` wherever it is a whole word. It returns false if it was already known. */
  learnEcho(word: string, standIn: string): boolean {
    const isNew = this.echoes.at(-1)!.learn(word, standIn);
    if (isNew) this.forget(word);
    return isNew;
  }

  /**
   * Calls `redact`, learns the secrets that it found by a name, and calls it again to mask their echoes if any are new.
   * Nothing is learned when prompts are hashed, since a hash would not show a replay where the echoes were.
   */
  withEchoes<T>(redact: () => T): T {
    if (this.hashesPrompts || this.namedSecrets) return redact();
    const namedSecrets = new Map<string, string>();
    this.namedSecrets = namedSecrets;
    let redacted: T;
    try {
      redacted = redact();
    } finally {
      this.namedSecrets = undefined;
    }
    const learned = [...namedSecrets].filter(([secret, standIn]) => this.learnEcho(secret, standIn));
    return learned.length ? redact() : redacted;
  }

  /** Works like `withEchoes`, then forgets the echoes and session ids that it learned, so no run depends on another. */
  inOneRun<T>(redact: () => T): T {
    if (this.namedSecrets) return redact();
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

  /** From now on, replaces `literal` with `standIn` wherever it appears. */
  replace(literal: string, standIn: string): void {
    this.known.replace(literal, standIn);
    this.forget();
  }

  hash(text: string): string {
    return this.rules.hash(text);
  }

  /** Redacts the user's data: a tool's arguments or result, or the body of a request to the user's own API. */
  payload<T extends Json>(value: T): T {
    return this.walker.redactValue(value, "") as T;
  }

  /** Redacts a provider's request or response. The user's field rules apply only to the payloads in it. */
  protocol<T extends Json>(value: T): T {
    return this.walker.redactValue(value, undefined) as T;
  }

  /** Works like `protocol`, for a message that later requests repeat. The same object is mostly redacted only once. */
  repeatedPart(part: Json): Json {
    // What `inOneRun` learns is forgotten again, so nothing that depends on it may be kept.
    if (this.echoes.length > 1) return this.protocol(part);
    const { redacted, namedSecrets } = this.parts.get(part, () => this.redactPart(part));
    for (const [secret, standIn] of namedSecrets)
      if (standIn !== MASK || !this.namedSecrets?.has(secret)) this.namedSecrets?.set(secret, standIn);
    return redacted;
  }

  /** Text that encodes an object or a list is redacted as that value, and is written again only if that changes it. */
  text(text: string, path = ""): string {
    return this.walker.redactText(text, path);
  }

  commandLine(words: CommandLine): CommandLine {
    return typeof words === "string" ? this.text(words) : this.walker.redactCommand(words);
  }

  /** Drops from the caches what a new secret may change, or everything if no secret is given. */
  private forget(secret?: string): void {
    this.fields.clear();
    if (secret === undefined) this.parts.clear();
    else this.parts.noteSecret(secret);
  }

  private redactPart(part: Json): RedactedPart {
    const outer = this.namedSecrets;
    const found = { namedSecrets: new Map<string, string>(), searched: [] };
    [this.namedSecrets, this.searched] = [found.namedSecrets, found.searched];
    try {
      return { ...found, redacted: this.protocol(part) };
    } finally {
      [this.namedSecrets, this.searched] = [outer, undefined];
    }
  }

  private noteSearched(text: string): void {
    if (this.searched && this.searched.at(-1) !== text) this.searched.push(text);
  }

  private standInFor(value: JsonLeaf, hint: NameHint | undefined): string | undefined {
    if (!hint || !isSecret(value, hint.secrecy)) return undefined;
    const text = String(value);
    if (isPublic(value, hint.otherMeaning)) return this.keepsPublicValues ? undefined : MASK;
    // A card number in a string is masked later by its shape, so that the user's rules apply to it first.
    if (hint.secrecy === "if a card") return typeof value === "string" ? undefined : cardMask(text);
    if (hint.secrecy !== "if a session id") return this.mask(text);
    const standIn = this.sessions.standInFor(text);
    this.namedSecrets?.set(text, standIn);
    return standIn;
  }

  private mask(secret: string): string {
    const bare = this.namedSecrets && secret.replace(/^(?:basic|bearer|token) /i, "");
    if (bare && isDistinctive(bare) && !this.namedSecrets!.has(bare)) this.namedSecrets!.set(bare, MASK);
    return MASK;
  }

  private fieldOf(key: string): Field {
    const field = this.fields.get(key) ?? ensure(this.fields, key, () => this.newField(key));
    // A cached field was searched earlier, and its texts count for this part too.
    if (this.searched) this.noteSearched(field.key === key ? key : this.maskByValue(key));
    return field;
  }

  private newField(key: string): Field {
    const redacted = this.maskEchoes(this.maskByValue(key));
    return { key: redacted, hint: hintOf(key), namesOtherNumber: namesOtherNumber(key) };
  }

  private maskByValue(text: string): string {
    this.noteSearched(text);
    return this.rules.applyTextRules(rewriteBetweenHashes(this.known.rewrite(text), this.maskByShape));
  }

  private readonly maskByShape = (text: string): string => maskShapes(text, this.isCredential);

  private maskEchoes(text: string): string {
    this.noteSearched(text);
    let redacted = text;
    for (let i = 0; i < this.echoes.length; i++) redacted = this.echoes[i]!.rewrite(redacted);
    return redacted;
  }
}
