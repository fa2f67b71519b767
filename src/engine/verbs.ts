// This module infers from a tool's name, in any naming style, whether its calls write, read or check.

export const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

const WRITES = wordSet(`
  accept acknowledge activate add adjust allocate append apply approve archive assign attach authorize ban buy cancel
  change checkin checkout clear click close commit complete configure copy create deactivate decline decrement del delete
  deny destroy disable dismiss dispatch drop edit enable enqueue enroll erase escalate fill finalize forget forward freeze
  fulfil fulfill grant import increment initiate insert install invite kill launch link logout make mark merge migrate
  mkdir modify move mute mutate notify overwrite patch pause pay persist place provision publish purge push put reactivate
  reassign rebook reboot redeem refill register reimburse reject remember remind remove rename renew reopen replace
  reschedule reserve reset resize resolve restart restore resume revert revoke rm rollback rotate save sell send set
  settle share ship shutdown sign signup start stop submit subscribe suspend swap sync terminate toggle trigger truncate
  turn unassign unblock undo unfreeze uninstall unlink unlock unset unsubscribe update upgrade downgrade upload upsert
  void waive wipe withdraw write`);
/** These are nouns too, so `refund` writes, and `refund_status` and `issue_read` do not. */
const WRITES_OR_NOUNS = wordSet(`
  bill block book charge comment credit debit deploy deposit email exchange file flag invoice issue label lock log mail
  message new open order payout post process purchase record refund release reply respond return scale schedule store tag
  trade transfer tweet vote wire`);
const READS = wordSet(`
  analyse analyze browse calc calculate classify compare compute convert count crawl describe detect diff download
  estimate evaluate explain extract fetch filter find format generate get grep inspect list load locate look lookup
  parse peek ping plan poll predict preview query rank read recall recommend retrieve scan scrape search see select show
  simulate sleep suggest summarise summarize think track translate view wait watch`);
/**
 * A name that ends in one of these is a read, even if it has a word from `WRITES_OR_NOUNS`, as `refund_status` does.
 */
const READ_ENDINGS = wordSet(`
  address availability balance calculator catalog content date detail details eligibility estimator finder history info information
  items logs options policies policy price rate rates reader results rules score stats status summary time tracker viewer`);
/** At the end of a name these are nouns, as in `latest_order` and `user_email`. */
const TRAILING_NOUNS = wordSet(
  "bill book comment email file invoice issue label log mail message order record schedule store tag",
);
/** These say only that something is done, and the next word says what. `execute_payment` writes; `run_search` reads. */
const ACTIONS = wordSet("capture do execute give offer perform request retry run take trigger");
/** In these names the first word is a verb, although the last is one of `READ_ENDINGS`. */
const VERB_AND_OBJECT =
  /^(?:(?:transfer|refund|charge|deposit|wire) balance|(?:post|tweet|email|mail|log|record|store) (?:status|summary|results))$/;
/** `open_ticket` writes, and `open_page` does not. */
const OPENED_TO_READ = wordSet("document file link page tab url");
const QUERY_VERBS = wordSet(`
  calculate check classify count estimate fetch find geocode get list lookup preview query rerank retrieve search
  translate validate verify`);
const CHECKS = wordSet("assert check confirm ensure precheck screen validate verify");
const LOOKED_UP = wordSet("calendar date details email history inbox info logs status time weather");
const CHECK_NOUNS = wordSet(
  "allowed approval authorised authorized clarification confirmation consent eligible kyc permission verification",
);
const SIGN_INS = wordSet("auth authenticate authorise authorize login logon signin");
const PEOPLE = wordSet("customer human operator user");
/** Confirming or authorizing one of these makes it final, and so is a write. */
const TRANSACTIONS = wordSet(
  "appointment booking charge order payment payroll purchase refund reservation subscription transaction transfer",
);
/** Frameworks name a handoff `transfer_to_billing_agent`. It passes the conversation on, and moves no money. */
const HANDOFF =
  /^transfer (?:back )?to (?:\w+ )*(?:agents?|humans?|assistant|operator|specialist|supervisor|expert|team|support)\b/;
const PHRASAL_VERBS = /\b(check (?:in|out)|log (?:in|on|out)|sign (?:in|up))\b/g;

export interface Verb {
  /** This is the word that decided, or undefined if the name has no known verb. */
  word?: string;
  isWrite: boolean;
  /** A check should come before writes. A sign-in should come before reads too, and a lookup may guard nothing. */
  check?: "check" | "sign-in" | "lookup";
  /** An escalation hands the user over to a person. It changes no record, but it is the outcome of the run. */
  isEscalation?: boolean;
}

/**
 * A server's name may hold a verb too, as in `mcp__search__delete_index`, so the last part of a name is tried first.
 */
export function verbOf(name: string): Verb {
  const own = verbIn(wordsIn(name.split(/__|[.:/]/).at(-1)!));
  return own.word ? own : verbIn(wordsIn(name.replace(/^mcp__.*__/, "")));
}

export function wordsIn(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])|([A-Z])(?=[A-Z][a-z])/g, "$1$3 $2")
    .toLowerCase()
    .replace(/[^a-z]+/g, " ")
    .replace(PHRASAL_VERBS, (verb) => verb.replace(" ", ""))
    .trim()
    .split(" ");
}

/**
 * Tells whether a POST to a path that ends in this word only reads. A word that may be a noun, as in
 * `/customers/7/plan`, does not count.
 */
export function isReadingVerb(word: string): boolean {
  return QUERY_VERBS.has(word);
}

function verbIn(words: readonly string[]): Verb {
  if (HANDOFF.test(words.join(" ")))
    return {
      word: "transfer to",
      isWrite: false,
      isEscalation: words.some((word) => /^(?:humans?|operator|live)$/.test(word)),
    };
  // In `get_or_create_user` and `validate_and_send`, the second verb makes the call a write.
  const second = words.find((word, i) => /^(?:and|or|then)$/.test(words[i - 1] ?? "") && isWriteWord(word));
  if (second) return { word: second, isWrite: true };
  const last = words.at(-1)!;
  const word = words.find((one) => [WRITES, READS, CHECKS, SIGN_INS].some((verbs) => verbs.has(one)));
  const isTransaction = words.some((one) => TRANSACTIONS.has(one)) && !READ_ENDINGS.has(last);
  if (word && SIGN_INS.has(word))
    return word.startsWith("authori") && isTransaction
      ? { word, isWrite: true, check: "check" }
      : { word, isWrite: false, check: "sign-in" };
  if (word === "check" && LOOKED_UP.has(last)) return { word, isWrite: false, check: "lookup" };
  if (word && CHECKS.has(word)) return { word, isWrite: word === "confirm" && isTransaction, check: "check" };
  if (word && WRITES.has(word)) return { word, isWrite: true };
  if (CHECK_NOUNS.has(last)) return { word: last, isWrite: false, check: "check" };
  if (words[0] === "ask" && (words.length === 1 || PEOPLE.has(words[1]!)))
    return { word: "ask", isWrite: false, check: "check" };
  if (word) return { word, isWrite: false };
  const noun = words.find((one) => WRITES_OR_NOUNS.has(one) || (ACTIONS.has(words[0]!) && TRANSACTIONS.has(one)));
  if (noun && (ACTIONS.has(words[0]!) || VERB_AND_OBJECT.test(words.join(" "))))
    return { word: words[0], isWrite: true };
  const endsInNoun = READ_ENDINGS.has(last) || (words.length > 1 && noun === last && TRAILING_NOUNS.has(last));
  if (endsInNoun || (words.includes("open") && OPENED_TO_READ.has(last))) return { word: last, isWrite: false };
  return { word: noun, isWrite: noun !== undefined };
}

function isWriteWord(word: string): boolean {
  return WRITES.has(word) || WRITES_OR_NOUNS.has(word);
}
