// A session id gives access to an account, but an agent also passes it on and tells sessions apart by it. So each id
// gets a stand-in of its own, which the gate and a replay treat like any other id.

import { isSessionStandIn } from "./stand-ins.js";

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const ID = /^[\w.:%+/=~!|-]{8,2000}$/;
const WORD = /[A-Za-z\d]{4,}/g;
/** Parts such as `workshop2024`, `Keynote` and `20240131` were chosen by a person, and do not count as random. */
const CHOSEN_NAME =
  /^(?:[A-Z]?[a-z]{3,15}(?:[A-Z][a-z]{2,15})*\d{0,4}|[A-Z]{1,15}|\d{4,9}|(?:19|20)\d{6}(?:T?\d{4,6}Z?)?)$/;
const MIN_RANDOM_LENGTH = 8;
/** An id with at least this many random characters cannot be guessed from its digest. */
const UNGUESSABLE_LENGTH = 20;
/** Only 16 bits of a shorter id's digest are used, so that thousands of guesses fit its stand-in equally well. */
const KEPT_HEX_DIGITS = 4;

function randomLength(id: string): number {
  if (UUID.test(id)) return id.length;
  return (id.match(WORD) ?? []).reduce((total, word) => total + (CHOSEN_NAME.test(word) ? 0 : word.length), 0);
}

/** Tells whether an id was randomly generated. `S-101` and `chat-7` are labels, which give access to nothing. */
export function isSessionId(text: string): boolean {
  return (
    ID.test(text) && !isSessionStandIn(text) && !text.startsWith("hash:") && randomLength(text) >= MIN_RANDOM_LENGTH
  );
}

function digest(text: string): string {
  // node:crypto is loaded on first use, since importing it would slow the start of every command.
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(`session ${text}`).digest("hex");
}

/** Gives the session ids of one run their stand-ins. */
export class SessionIds {
  private readonly standIns = new Map<string, string>();
  private readonly ids = new Map<string, string>();
  /** Counts the short ids that have had each short digest. The count keeps their stand-ins distinct. */
  private readonly countsByDigest = new Map<string, number>();

  /** An id that already has a stand-in in `outer` keeps it. */
  constructor(private readonly outer?: SessionIds) {}

  standInFor(id: string): string {
    const known = this.standIns.get(id) ?? this.outer?.standIns.get(id);
    if (known) return known;
    const hex = randomLength(id) < UNGUESSABLE_LENGTH ? this.shortDigest(id) : digest(id);
    const standIn = UUID.test(id)
      ? hex.replace(/^(.{4})(.{3})(.{3})(.{12}).*/, "00000000-$1-4$2-8$3-$4")
      : `redacted_${hex.slice(0, 24)}`;
    this.standIns.set(id, standIn);
    this.ids.set(standIn, id);
    return standIn;
  }

  /** Returns the id that a stand-in replaces, or undefined if this run has not seen the id itself. */
  idBehind(standIn: string): string | undefined {
    return this.ids.get(standIn);
  }

  private shortDigest(id: string): string {
    const kept = digest(id).slice(0, KEPT_HEX_DIGITS);
    const count = this.countsByDigest.get(kept) ?? this.outer?.countsByDigest.get(kept) ?? 0;
    this.countsByDigest.set(kept, count + 1);
    return digest(`${kept} ${count}`);
  }
}
