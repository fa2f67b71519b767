// Gives the personal details of a trace stand-ins that belong to nobody, so that a scenario can be committed and its
// agent writes to no real person. The same detail always gets the same one.

import { ensure } from "../../core/collections.js";
import { counted } from "../../core/display.js";
import { forEachLeaf, type Json, mapLeaves } from "../../core/json.js";
import { isSameNumber, replaceNumbers } from "./phone-numbers.js";

/** Scripts that put no space between words are left out, or the words before an address would count as a part of it. */
const SIGN = String.raw`\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d_`;
/** In a URL, the at sign may be encoded. The lookbehind keeps the search linear. */
const MAIL = new RegExp(
  String.raw`(?<![${SIGN}])[${SIGN}][${SIGN}.%+'-]{0,63}?(?:@|%40)(?:[${SIGN}][${SIGN}-]{0,62}\.){1,8}(?!\d)[${SIGN}]{2,24}`,
  "giu",
);
/** RFC 2606 reserves these domains. The others match `git@github.com` and `icon@2x.png`, which are no one's address. */
const NO_ONES_MAIL = /[@.]example\.(?:com|org|net)$|\.(?:example|test|invalid|localhost)$|^git@|@\dx\.\w+$/;
/** The North American plan keeps 555-0100 to 555-0199 of each area for fiction. */
const RESERVED_PHONE = /^1?(?:[2-9]\d\d)?55501\d\d$/;
const IBAN = /\b[a-z]{2}\d\d(?:[ \u00a0-]?[a-z\d]){11,30}\b/gi;
/** Redaction has masked each card before this module sees it, and no agent can pay with a mask. */
const CARD_MASK = /\[REDACTED\]\*\d{4}/g;
const TEST_CARDS = ["4242424242424242", "5555555555554444", "4111111111111111", "5105105105105100"];

type Kind = "mail address" | "phone number" | "IBAN" | "card number";

export class PersonalDetails {
  /** For each kind, this maps a detail in its plainest spelling to its stand-in. */
  private readonly standIns = new Map<Kind, Map<string, string>>();
  /** These are the longest spellings of the numbers that some place shows to be a phone's. */
  private readonly phones: string[] = [];
  /** A reserved value that the trace has already must not stand for someone else too. */
  private readonly taken = new Set<string>();

  /** `values` are all those of the run, since a tool's `phone` argument may tell what a number in a message is. */
  constructor(values: readonly Json[]) {
    const found = new Set<string>();
    forEachLeaf([...values], (leaf, key) => {
      const text = String(leaf);
      if (text.includes("@")) for (const [mail] of text.matchAll(MAIL)) this.taken.add(mail.toLowerCase());
      replaceNumbers(text, key, ({ digits, isPhone }) => {
        if (RESERVED_PHONE.test(digits)) this.taken.add(digits.slice(-4));
        else if (isPhone) found.add(digits);
        return undefined;
      });
    });
    for (const digits of [...found].sort((a, b) => b.length - a.length))
      if (!this.phones.some((known) => isSameNumber(known, digits))) this.phones.push(digits);
  }

  replaceIn<T extends Json>(value: T): T {
    return mapLeaves(value, (leaf, key) => {
      const text = this.replaceInText(String(leaf), key);
      return text === String(leaf) ? leaf : text;
    }) as T;
  }

  /** Lists the stand-ins that a text holds. */
  standInsIn(text: string): string[] {
    return [...this.standIns.values()].flatMap((byDetail) =>
      [...byDetail.values()].filter((one) => text.includes(one)),
    );
  }

  /** Says which stand-ins a text holds, as in "1 mail address with person1@example.com". It names no original. */
  describeIn(text: string): string[] {
    return [...this.standIns].flatMap(([kind, byDetail]) => {
      const used = [...byDetail.values()].filter((one) => text.includes(one));
      return used.length ? `${counted(used.length, kind).replace(/sss$/, "sses")} with ${used.join(", ")}` : [];
    });
  }

  private replaceInText(text: string, key: string): string {
    // What has been replaced is set aside, so that the digits of an address or an IBAN are not taken for a phone's.
    const done: string[] = [];
    const aside = (value: string): string => `\0x${done.push(value) - 1}x\0`;
    const rest = text
      .replace(CARD_MASK, (mask) => aside(this.standIn("card number", mask, (n) => TEST_CARDS[(n - 1) % 4])))
      .replace(MAIL, (written) => {
        const mail = written.toLowerCase().replaceAll("%40", "@").replaceAll("%2b", "+");
        if (NO_ONES_MAIL.test(mail)) return aside(written);
        return aside(this.standIn("mail address", mail, (n) => this.ifFree(`person${n}@example.com`)));
      })
      .replace(IBAN, (written) => {
        const iban = ibanAtStartOf(written);
        if (!iban) return written;
        return aside(this.standIn("IBAN", plainIban(iban), exampleIban)) + written.slice(iban.length);
      });
    const withoutPhones = replaceNumbers(rest, key, ({ digits }) => {
      const phone = this.phones.find((known) => isSameNumber(known, digits));
      return phone && this.standIn("phone number", phone, (n) => this.examplePhone(n - 1));
    });
    return withoutPhones.replace(/\0x(\d+)x\0/g, (mark, i) => done[Number(i)] ?? mark);
  }

  /** `make` gives the stand-in with a number, counted from 1, or nothing if that one cannot be used. */
  private standIn(kind: Kind, detail: string, make: (n: number) => string | undefined): string {
    const byDetail = ensure(this.standIns, kind, () => new Map<string, string>());
    return ensure(byDetail, detail, () => {
      const used = new Set(kind === "card number" ? [] : byDetail.values());
      for (let n = byDetail.size + 1; ; n++) {
        const made = make(n);
        if (made !== undefined && !used.has(made)) return made;
      }
    });
  }

  private ifFree(value: string): string | undefined {
    return this.taken.has(value) ? undefined : value;
  }

  private examplePhone(n: number): string | undefined {
    const line = `01${String(n % 100).padStart(2, "0")}`;
    return n < 100 && this.taken.has(line) ? undefined : `+1 ${202 + Math.floor(n / 100)}-555-${line}`;
  }
}

/** The words after an IBAN look like more of its groups, so the longest start with right check digits is taken. */
function ibanAtStartOf(written: string): string | undefined {
  const ends = [...written.matchAll(/[a-z\d]\b/gi)].map(({ index }) => index + 1).reverse();
  return ends
    .map((end) => written.slice(0, end))
    .find((start) => plainIban(start).length >= 15 && /\d.*\d{4}/.test(start) && remainderOf(plainIban(start)) === 1);
}

function plainIban(written: string): string {
  return written.replace(/[^a-z\d]/gi, "").toUpperCase();
}

function remainderOf(iban: string): number {
  const digits = [...(iban.slice(4) + iban.slice(0, 4))].map((sign) => Number.parseInt(sign, 36)).join("");
  return Number(BigInt(digits) % 97n);
}

/** The first is the example that IBANs are explained with. The others are accounts at the same invented bank. */
function exampleIban(n: number): string {
  const account = `WEST123456${98765431 + n}`;
  return `GB${String(98 - remainderOf(`GB00${account}`)).padStart(2, "0")}${account}`;
}
