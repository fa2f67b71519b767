// This module decides from a name whether its value may be a secret. A masked value can no longer show a regression, so
// names are matched by whole words: `total_tokens`, `author`, `sort_key` and `page_token` are not secrets.

const SECRET =
  /(?:^|_)(?:(?:pg)?pass(?:word|wd|phrase)|secrets?|credentials?|cookies?|csrf|xsrf|(?:api|access|secret|private|signing|encryption|subscription|master|license|auth)_?keys?|secret_key_base|client_key_data|(?:access|refresh|auth|api|id|bearer|session|security|csrf)_?token|(?:db|database|mysql|pg|postgres|redis|mongo|rabbitmq|smtp|mail|email|imap|ftp|ssh|ldap|proxy|admin|root|user|auth|login)_?(?:pass|pwd?)|connection_string)(?:_(?:value|hash|string|header|confirmation))?$/;
const AUTHORIZATION = /(?:^|_)authorization(?:_(?:value|hash|string|header))?$/;
const OFTEN_SECRET = /(?:^|_)(?:token|auth|bearer|jwt|pwd)$/;
const SOMETIMES_SECRET = /_key$|(?:^|_)(?:pass|pw|pat|oauth)$|(?:^|(?:auth|api|access|refresh|session|user)_)tokens$/;
const NOT_A_CREDENTIAL =
  /(?:^|_)(?:page|next|prev|previous|continuation|cursor|pagination|sync|resume|progress|idempotency|stop|start|end|bos|eos|pad)_token$|(?:^|_)(?:prior|pre|return)_auth(?:orization)?$/;
/** These keys identify something and grant no access, although their values are often random. */
const LOOKUP_KEY =
  /(?:^|_)(?:idempotency|dedupe?|deduplication|cache|lock|sort|partition|shard|range|hash|row|primary|foreign|unique|lookup|routing|message|group|parent|next|start|last|evaluated|object|s3|blob|file|document|record|item|entity|resource|product|order|customer|issue|ticket|project|space|public|publishable)_key$/;
const SECRET_PARAMETER = /^(?:key|sig|signature|x_(?:amz|goog)_signature|appid|app_key)$/;

/** These names have other meanings too, so their value is a secret only if it has that secret's form. */
const BY_FORM: [RegExp, Secrecy][] = [
  [
    /(?:^|_)(?:[th]?otp|passcode|cv[vc]2?|(?:verification|security|mfa|2_?fa|two_factor|recovery|backup|one_time)_codes?)(?:_(?:code|value|number))?$/,
    "if a code",
  ],
  [
    /(?<!(?:^|_)(?:map|gpio|led|input|output|postal|area|location|parcel|version))(?:^|_)pin(?:_(?:code|number))?$/,
    "if a pin",
  ],
  [/(?:^|_)(?:mnemonic|seed|(?:seed|recovery|mnemonic)_(?:phrase|words))$/, "if a phrase"],
  [/(?:^|_)(?:ssn|social_security(?:_(?:number|no))?)$/, "if an ssn"],
  [/(?:^|_)(?:card|(?:card|cc)_?(?:number|num|no)|pan)$|^number$/, "if a card"],
  [/(?:^|_)(?:j?session_?ids?|(?:php)?sess_?id|connect_sid|sessions?)$/, "if a session id"],
];
/** Beside one of these keys, a `pin` is India's postal code, a place on a map, or a pin on a circuit board. */
const PLACE_KEY = /^(?:city|district|street|locality|landmark|lat|latitude|lng|lon|longitude|gpio|voltage)$/i;

const SECRET_VARIABLE = /(?:^|_)(?:dsn|webhook|webhook_url)$|password|secret/;
const ABOUT_A_SECRET =
  /(?:password|secret).*_(?:name|id|arn|url|path|dir|file|length|policy|region|provider|backend|store|manager|field)$/;
const KEY_VARIABLE = /(?:^|_)(?:key|pat)$|_key_(?:id|\d+)$/;

/** In an object of secrets, these members only describe the secret, and stay in clear. */
const DESCRIPTION =
  /^(?:id|(?:client|user|account|project|tenant)_id|user|username|login|email|host|port|database|region|domain|path|same_site|provider|label|title|description|format|version|roles?|scopes?|permissions|created|expires|expiry|expiration)$|(?:^|_)(?:name|type|kind|status|state|at)$/;
const SECRET_MEMBER = /^(?:value|pin|pass|old|new|current)$/;
const TOKEN_MEMBER = /^(?:access|refresh|pass)$/;
const POSSIBLE_TOKEN_MEMBER = /^(?:value|key|session|api|header|raw)$/;

/** The first pattern that matches gives a name's other meaning. `access_token` and `password` have none. */
const OTHER_MEANINGS: [RegExp, OtherMeaning][] = [
  [/(?:^|_)(?:from|to|buy|sell|base|quote|input|output|collateral|debt|reward|underlying|spl|erc20)_tokens?$/, "asset"],
  [/(?:^|_)credentials?$/, "credentials"],
  [/(?:^|_)cookies?$/, "cookies"],
  [/(?:^|_)secrets$/, "count"],
  [/(?:^|_)auth(?:orization)?$/, "access"],
  [/^key$/, "file"],
];
const TOKEN = /(?:^|_)tokens?$/;
/**
 * Beside one of these keys, a bare `token` is a traded asset. `amount` is not listed, since a payment API takes an
 * amount together with a secret token.
 */
const TRADING_KEY = /^(?:chain_?(?:id)?|blockchain|mint|slippage\w*|decimals|dex)$/i;
const QUALIFICATION_MEMBER =
  /^(?:degrees?|qualifications?|certifications?|education|university|institution|specialty|profession)$/;

/** The condition under which a name's value is a secret. The options go from the most certain name to the least. */
export type Secrecy = "always" | "if text" | "if like a credential" | "if random" | SecretForm | "never";
export type SecretForm = "if a code" | "if a pin" | "if a phrase" | "if an ssn" | "if a card" | "if a session id";
/**
 * What an object mostly holds. One named `credentials` has the scope "secrets", and most of its members are masked. One
 * named `authorization` or `tokens` has the scope "tokens", and most of its members are not.
 */
export type Scope = "secrets" | "tokens";

/** What else a name that suggests a secret can refer to. For example, `from_token` may be a traded asset. */
export type OtherMeaning = "token" | "asset" | "access" | "credentials" | "cookies" | "count" | "file" | "description";

/** What a name suggests about the value under it. */
export interface NameHint {
  secrecy: Secrecy;
  /** The scope that applies to the value's members, if the value is an object. */
  scope?: Scope;
  otherMeaning?: OtherMeaning;
}

/** Returns a name in snake case, whatever its naming style: `X-Api-Key` and `xApiKey` both give `x_api_key`. */
export function toSnakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z\d]+/g, "_")
    .toLowerCase();
}

function secrecyOf(name: string): Secrecy {
  const snakeCase = toSnakeCase(name);
  if (NOT_A_CREDENTIAL.test(snakeCase)) return "never";
  if (SECRET.test(snakeCase)) return "always";
  if (AUTHORIZATION.test(snakeCase)) return "if text";
  if (OFTEN_SECRET.test(snakeCase)) return "if like a credential";
  return SOMETIMES_SECRET.test(snakeCase) && !LOOKUP_KEY.test(snakeCase) ? "if random" : "never";
}

function formOf(snakeCase: string): Secrecy | undefined {
  return BY_FORM.find(([pattern]) => pattern.test(snakeCase))?.[1];
}

export function otherMeaningOf(name: string): OtherMeaning | undefined {
  const snakeCase = toSnakeCase(name);
  const otherMeaning = OTHER_MEANINGS.find(([pattern]) => pattern.test(snakeCase))?.[1];
  return otherMeaning ?? (TOKEN.test(snakeCase) && !SECRET.test(snakeCase) ? "token" : undefined);
}

/** Refines a field's hint by the other keys of its object, and by `outer`, the hint of that object's own name. */
export function hintInContext(own: NameHint, key: string, object: object, outer: NameHint | undefined): NameHint {
  if (own.secrecy === "if a pin" && Object.keys(object).some((one) => PLACE_KEY.test(one))) return { secrecy: "never" };
  if (own.otherMeaning === "token" && /^tokens?$/.test(key) && Object.keys(object).some((one) => TRADING_KEY.test(one)))
    return { ...own, otherMeaning: "asset" };
  return outer?.otherMeaning === "credentials" && QUALIFICATION_MEMBER.test(key)
    ? { ...own, otherMeaning: "description" }
    : own;
}

/** Returns what a name suggests about its value, or undefined for an ordinary field of an ordinary object. */
export function hintOf(name: string, scope?: Scope): NameHint | undefined {
  const hint = hintByName(name, scope);
  // In an object of secrets a name has no other meaning, so a `token` is masked whatever it looks like.
  return hint && scope !== "secrets" ? { ...hint, otherMeaning: otherMeaningOf(name) } : hint;
}

function hintByName(name: string, scope: Scope | undefined): NameHint | undefined {
  const secrecy = secrecyOf(name);
  if (secrecy === "always") return { secrecy, scope: "secrets" };
  const snakeCase = toSnakeCase(name);
  if (scope === "secrets")
    return DESCRIPTION.test(snakeCase)
      ? undefined
      : { secrecy: SECRET_MEMBER.test(snakeCase) ? "always" : "if text", scope };
  if (scope && TOKEN_MEMBER.test(snakeCase)) return { secrecy: "if like a credential", scope };
  if (secrecy !== "never") return { secrecy, scope: "tokens" };
  const form = formOf(snakeCase);
  if (form && !(scope && POSSIBLE_TOKEN_MEMBER.test(snakeCase))) return { secrecy: form };
  return scope && { secrecy: POSSIBLE_TOKEN_MEMBER.test(snakeCase) ? "if random" : "never", scope };
}

/** Tells whether a URL's parameter or a header holds a credential. There, even a bare `key` does. */
export function isSecretParameter(name: string): boolean {
  const secrecy = secrecyOf(name);
  return (secrecy !== "never" && secrecy !== "if random") || SECRET_PARAMETER.test(toSnakeCase(name));
}

export function isSecretHeader(name: string): boolean {
  return isSecretParameter(name) || /(?<!idempotency)-key$/i.test(name);
}

export function isLookupKey(name: string): boolean {
  return LOOKUP_KEY.test(toSnakeCase(name));
}

export function secrecyOfVariable(name: string): Secrecy {
  if (/^(?:OLD)?PWD$/.test(name)) return "never";
  const snakeCase = toSnakeCase(name);
  if (ABOUT_A_SECRET.test(snakeCase)) return "if random";
  if (SECRET_VARIABLE.test(snakeCase)) return "always";
  const secrecy = secrecyOf(name);
  if (secrecy !== "never" && secrecy !== "if random") return secrecy;
  if (/(?:^|_)pass$/.test(snakeCase)) return "if like a credential";
  if (KEY_VARIABLE.test(snakeCase)) return "if random";
  // Terminals and desktops keep session ids in variables, and those are not secrets.
  const form = formOf(snakeCase);
  return form && form !== "if a session id" ? form : secrecy;
}
