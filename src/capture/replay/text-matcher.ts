import { ensure, mapPair } from "../../core/collections.js";
import { areSiblingNames } from "../../core/folders/temporary-names.js";
import { literalPattern } from "../../core/patterns.js";
import { Echoes, echoesIn } from "../../core/redaction/echoes.js";
import { REDACTION_VERSION, type Redactor } from "../../core/redaction/redactor.js";
import { WORD_START } from "../../core/redaction/secret-shapes.js";
import { isSessionId } from "../../core/redaction/session-ids.js";
import { isSessionStandIn, MASK, STAND_IN } from "../../core/redaction/stand-ins.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { clockOf, formatOf, isTime } from "../../engine/times/spelling.js";
import { type Reading, ReplayFolders } from "../folders/replay-folders.js";
import { withoutDurations } from "./durations.js";
import { hashLine, isHashedPrompt, parseHashedLine, slotsIn } from "./hashed-prompts.js";
import { isWithinTolerance } from "./time-tolerance.js";
import { isFineEpoch, ownTime } from "./times.js";
import { areSiblingIds, TOKEN } from "./tokens.js";

/**
 * A line is looked for at these offsets from its place: 0, 1, -1, 2 and so on. Searching all lines would take quadratic
 * time.
 */
const NEARBY = Array.from({ length: 81 }, (_, i) => (i % 2 ? (i + 1) / 2 : -i / 2));

/** JavaScript and Python print these words for a variable that is not set. */
const UNSET = /\b(?:undefined|None)\b/g;

const MAY_HOLD_PATH = /[/\\%[]/;

const STAND_INS = new RegExp(STAND_IN, "g");
const WORDS = new RegExp(String.raw`${WORD_START}(?=([\w-]+))`, "g");

/** Maps each recorded id to the one that the replay has in its place. */
export type Bindings = Map<string, string>;

/** Compares text with a recording's, letting only its volatile tokens and its machine's folders differ. */
export class TextMatcher {
  /**
   * This is true if the recording also masks a secret's echoes, which are the places where it appears without its name.
   */
  readonly masksEchoes: boolean;
  private readonly bound: Bindings = new Map();
  private readonly taken = new Set<string>();
  /** These are the bound ids that a reply may spell otherwise than as one word. */
  private readonly unusualIds = new Set<string>();
  private readonly start = Date.now();
  /** These are the recorded tokens that may have other values in a replay. */
  private readonly varying: ReadonlySet<string>;
  private readonly volatile: Cassette["volatile"];
  /**
   * For each proposed match, this lists the words that it takes for secrets, with their stand-ins. The redactor learns
   * them once the match is accepted.
   */
  private readonly echoes = new WeakMap<Bindings, [string, string][]>();
  /** For each proposed match, this lists what the recording's paths are in this replay. */
  private readonly paths = new WeakMap<Bindings, Reading["paths"]>();

  constructor(
    private readonly cassette: Pick<
      Cassette,
      "volatile" | "clock" | "hashed_prompts" | "redaction_version" | "durations"
    >,
    private readonly redactor: Redactor,
    readonly folders = new ReplayFolders(cassette),
  ) {
    this.masksEchoes = (cassette.redaction_version ?? 0) >= REDACTION_VERSION;
    // A recording may have a session id in clear, and it is then compared by its stand-in.
    const sessions = [...cassette.volatile].filter(([token, kind]) => kind === "id" && isSessionId(token));
    const standIns = sessions.map(([id]) => [redactor.sessions.standInFor(id), "id"] as const);
    this.volatile = new Map([...cassette.volatile, ...standIns]);
    this.varying = new Set([...this.volatile.keys(), ...Object.keys(cassette.clock?.leeway ?? {})]);
  }

  /**
   * Tells whether a text equals the stored one, apart from volatile tokens. Ids that it pairs go into `proposed`, and
   * hold for later requests once that is passed to `accept`.
   */
  sameText(stored: string, given: string, proposed: Bindings): boolean {
    if (stored === given) return true;
    const [recorded, text] = this.withEchoesAlike(stored, given, proposed);
    if (recorded === text) return true;
    // A credential that one of the two machines lacks is no change to the agent, and a replay has no use for it.
    const hasSecret = (recorded.includes(MASK) || text.includes(MASK)) && !isHashedPrompt(recorded);
    if (!hasSecret && !this.varying.size && !this.cassette.hashed_prompts && !MAY_HOLD_PATH.test(text)) return false;
    const [before, after] = mapPair([recorded, text], (side) =>
      (hasSecret ? side.replace(UNSET, MASK) : side).split("\n"),
    );
    return before.length === after.length && before.every((line, i) => this.sameLine(line, after[i]!, proposed));
  }

  /** Prepares what an agent printed for `sameText`. A request is prepared by its comparable form instead. */
  comparableOutput(output: string): string {
    return withoutDurations(this.folders.inReply(output), new Set(this.cassette.durations));
  }

  accept(proposed: Bindings): void {
    for (const [old, current] of proposed) {
      this.bound.set(old, current);
      this.taken.add(current);
      if (/[^\w-]/.test(old) || isSessionStandIn(old)) this.unusualIds.add(old);
    }
    for (const [word, standIn] of this.echoes.get(proposed) ?? []) this.redactor.learnEcho(word, standIn);
    const paths = this.paths.get(proposed) ?? [];
    // A reply's paths are fitted before its ids, so they are noted with the recorded ids.
    const recordedIds = new Map(paths.length ? [...this.bound].map(([old, id]) => [id, old]) : []);
    const asRecorded = (path: string): string => path.replace(TOKEN, (token) => recordedIds.get(token) ?? token);
    this.folders.accept(paths.map((pair) => mapPair(pair, asRecorded)));
  }

  /**
   * Puts this run's ids and folders into a recorded reply, so that a tool is asked about what it has just made.
   */
  rebind(recorded: string): string {
    const text = this.folders.inReply(recorded);
    const real = (id: string): string => this.redactor.sessions.idBehind(id) ?? id;
    // A run may have bound thousands of ids, so only those that this text may hold are searched for.
    const words = this.bound.size ? Array.from(text.matchAll(WORDS), ([, word]) => word!) : [];
    const bound = [...words.filter((word) => this.bound.has(word)), ...this.unusualIds];
    const current = new Map(bound.flatMap((old) => [old, real(old)].map((id) => [id, this.bound.get(old)!] as const)));
    const ids = current.size > 0 && new RegExp(`${WORD_START}(?:${literalPattern(current.keys())})(?![\\w-])`, "g");
    return (ids ? text.replace(ids, (id) => current.get(id)!) : text).replace(STAND_INS, real);
  }

  /** Returns the two texts for a diff, changed so that they differ only in the lines that really changed. */
  forDisplay(stored: string, given: string): [string, string] {
    const [recorded, text] = this.withEchoesAlike(stored, given, new Map());
    const lines = text.split("\n");
    const isHashed = isHashedPrompt(recorded);
    const shown = isHashed ? lines.map((line, i) => line && `(line ${i + 1}, hashed)`) : lines;
    const known = new Set(lines);
    const byHash = new Map(isHashed ? lines.map((line, i) => [hashLine(line, this.redactor), i]) : []);
    const hasPaths = MAY_HOLD_PATH.test(text);
    let last = -1;
    const before = recorded.split("\n").map((line, i) => {
      last++;
      if (!line || known.has(line)) return line;
      const hashed = parseHashedLine(line);
      const hasSlots = (hashed?.slots ?? slotsIn(line, this.varying)).length > 0;
      const matches = (k: number): boolean => k in lines && this.sameLine(line, lines[k]!, new Map());
      const mayDiffer = hasSlots || (hashed ? hasPaths : MAY_HOLD_PATH.test(line));
      const at =
        byHash.get(hashed?.hash ?? "") ?? (mayDiffer ? NEARBY.map((step) => last + step).find(matches) : undefined);
      last = at ?? last;
      return shown[at ?? -1] ?? (isHashed ? `(recorded line ${i + 1}, hashed)` : line);
    });
    return [before.join("\n"), shown.join("\n")];
  }

  /**
   * Masks the same echoes in both texts. A recording masks an echo even before the secret has appeared under its name,
   * when a replay cannot know it yet, and an older recording masks none. So where one text has a stand-in, the other's
   * word in that place is taken for the secret.
   */
  private withEchoesAlike(recorded: string, text: string, proposed: Bindings): [string, string] {
    const { masksEchoes } = this;
    const [clear, masked] = masksEchoes ? [text, recorded] : [recorded, text];
    const echoes = new Echoes();
    const found = this.echoes.get(proposed) ?? [];
    this.echoes.set(proposed, found);
    for (const [word, other] of echoesIn(clear, masked)) {
      const standIn = isSessionStandIn(other) ? this.redactor.sessions.standInFor(word) : other;
      if (echoes.learn(word, standIn) && masksEchoes) found.push([word, standIn]);
    }
    return masksEchoes ? [recorded, echoes.rewrite(text)] : [echoes.rewrite(recorded), text];
  }

  /** Tries each way in which the recording's machine may have spelled the line's paths. */
  private sameLine(stored: string, given: string, proposed: Bindings): boolean {
    if (stored === given) return true;
    if (!MAY_HOLD_PATH.test(given)) return this.sameTokens(stored, given, proposed);
    const recorded = this.folders.own.put(stored);
    const size = proposed.size;
    for (const { line, paths } of this.folders.readingsOf(given, recorded)) {
      if (this.sameTokens(recorded, line, proposed)) {
        ensure(this.paths, proposed, () => []).push(...paths);
        return true;
      }
      for (const id of [...proposed.keys()].slice(size)) proposed.delete(id);
    }
    return false;
  }

  /** Puts each recorded token back where the new one may stand for it. The lines must then be equal. */
  private sameTokens(recorded: string, line: string, proposed: Bindings): boolean {
    if (recorded === line) return true;
    const hashed = parseHashedLine(recorded);
    const slots = new Map(hashed?.slots ?? slotsIn(recorded, this.varying));
    let position = 0;
    const restore = (token: string): string => {
      const old = slots.get(position++);
      return old !== undefined && old !== token && this.mayStandFor(old, token, proposed) ? old : token;
    };
    const restored = slots.size ? line.replace(TOKEN, restore) : line;
    return hashed ? hashLine(restored, this.redactor) === hashed.hash : restored === recorded;
  }

  private mayStandFor(old: string, token: string, proposed: Bindings): boolean {
    const kind = this.volatile.get(old);
    if (kind === "id" || kind === "temporary") {
      const known = this.bound.get(old) ?? proposed.get(old);
      if (known !== undefined) return known === token;
      const isFree = !this.taken.has(token) && ![...proposed.values()].includes(token);
      if (isFree && (kind === "id" ? areSiblingIds(old, token) : areSiblingNames(old, token))) proposed.set(old, token);
      return proposed.has(old);
    }
    if (!isTime(token) || formatOf(token) !== formatOf(old)) return false;
    const period = { start: this.start, end: Date.now() };
    const own = ownTime(token, period);
    const isOwn = kind === "now" ? own === "now" : kind === "today" && own && clockOf(token) === clockOf(old);
    const fits = isOwn || (kind !== "now" && isWithinTolerance(old, token, this.cassette, period));
    if (fits && isFineEpoch(old) && !this.bound.has(old)) proposed.set(old, token);
    return fits;
  }
}
