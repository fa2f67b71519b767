// This module recognises values that are not secret although their name suggests it, such as `token: "ETH"`. They stay
// in clear, so that a change in them shows. A digest could not do that job: a short secret can be guessed from its
// digest, and a credential that rotates would change it.

import type { JsonLeaf } from "../json.js";
import type { OtherMeaning } from "./secret-names.js";
import { isState } from "./secret-values.js";

const MAX_LENGTH = 200;
const MAX_COUNT = 99;
/** A program passes one of these when it has lost its credential, and that change must show. */
const MISSING_VALUE = /^(?:(?:bearer|basic|token) )?(?:none|null|nil|undefined|nan|n\/a|\[object Object\])$/i;

/** This matches an EVM address with or without its chain, a Move coin type, an IBC denomination, or an ENS name. */
const ADDRESS =
  /^(?:(?:[a-z][a-z\d]{1,15}(?::\d{1,10}\/erc\d{2,4}|:\d{1,10})?:)?0x[\da-fA-F]{40}|0x[\da-fA-F]{1,64}::\w+::\w+|ibc\/[\dA-F]{64}|[a-z\d.-]+\.eth)$/;
/**
 * Solana's and Tron's addresses have this shape. So do a few random credentials in a hundred, so it is not proof alone.
 */
const BASE_58 = /^[1-9A-HJ-NP-Za-km-z]{32,44}$/;
/**
 * These are the addresses of wrapped SOL, USDC and USDT. A change shows if either side of it is in clear, and one side
 * is usually one of these.
 */
const COMMON_MINTS = new Set([
  "So11111111111111111111111111111111111111112",
  "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
  "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB",
]);
const QUOTE_CURRENCY = "USD[CT]?|EUR|GBP|DAI|W?BTC|W?ETH|SOL";
const TICKER = new RegExp(`^(?:[A-Z\\d]{2,8}[-_/](?:${QUOTE_CURRENCY}|PERP)|[a-z]{0,3}(?:${QUOTE_CURRENCY}))$`);
/** Under a key that names an asset, plain words such as `wrapped-bitcoin` are the asset's name. */
const ASSET_NAME = /^[A-Za-z]{2,12}(?:[-_. ][A-Za-z]{1,12}){0,3}$/;

const ACCESS_MODE =
  /^(?:read[-_ ]?(?:only|write)|anonymous|same-origin|include|omit|api[-_ ]?key|oauth ?2|client[-_]credentials|authorization[-_]code|service[-_ ]account|managed[-_ ]identity)$/i;

/** Degrees and titles are listed one by one, since a pattern for abbreviations would match a short password too. */
const DEGREE_OR_TITLE =
  /\b(?:Ph|Ed|Psy|Pharm|Sc)D\b|\b(?:DPhil|MPhil|[BM](?:A|S|Sc|Eng|Ed|FA|SN|BA)|MD|DO|MBBS|DDS|DMD|DVM|DPT|DNP|MPH|MSW|LCSW|RN|LPN|NP|APRN|CNA|EMT|PA-C|JD|LL[BM]|Esq|CPA|CFA|CFP|ACCA|PE|PMP|CISSP|GED)\b/;
const QUALIFICATION =
  /\b(?:(?:bachelor|master)(?:['’]?s| of)|doctorate|doctor of|degree|diploma|certified|licensed|registered|chartered|accredited|graduate|professor)\b/i;
const WORDS_AND_YEARS =
  /^(?:[A-Za-z.'’-]{1,20}|(?:19|20)\d\d)(?:[ ,;/()&]{1,3}(?:[A-Za-z.'’-]{1,20}|(?:19|20)\d\d))*\)?$/;

/** Words with spaces between them are not an HTTP cookie, which a server generates without spaces. */
const PHRASE = /^[A-Za-z]{1,15}(?: [A-Za-z]{1,15}){1,5}$/;
const FILE = /^[\w./% -]+\.(?:pdf|csv|tsv|txt|md|json|xml|ya?ml|html|png|jpe?g|gif|zip|gz|docx?|xlsx?|parquet|log)$/;

const IS_PUBLIC: Record<OtherMeaning, (text: string) => boolean> = {
  token: (text) => isAddress(text) || TICKER.test(text) || ACCESS_MODE.test(text),
  asset: (text) => IS_PUBLIC.token(text) || BASE_58.test(text) || ASSET_NAME.test(text),
  access: (text) => ACCESS_MODE.test(text),
  credentials: (text) => isState(text) || ACCESS_MODE.test(text) || isQualification(text),
  cookies: (text) => PHRASE.test(text),
  count: () => false,
  file: (text) => FILE.test(text),
  description: () => true,
};

export function isPublic(value: JsonLeaf, otherMeaning: OtherMeaning | undefined): boolean {
  if (typeof value === "number") {
    const counts = otherMeaning === "count" || otherMeaning === "cookies";
    return counts && Number.isInteger(value) && value >= 0 && value <= MAX_COUNT;
  }
  if (typeof value !== "string" || value.length > MAX_LENGTH) return false;
  return MISSING_VALUE.test(value) || (otherMeaning !== undefined && IS_PUBLIC[otherMeaning](value));
}

/** Tells whether the text is certainly the public address of a blockchain contract or account. */
export function isAddress(text: string): boolean {
  return text.length <= MAX_LENGTH && (ADDRESS.test(text) || COMMON_MINTS.has(text));
}

function isQualification(text: string): boolean {
  return WORDS_AND_YEARS.test(text) && (DEGREE_OR_TITLE.test(text.replaceAll(".", "")) || QUALIFICATION.test(text));
}
