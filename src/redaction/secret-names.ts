// A masked value can no longer show a regression, so names are matched by whole words: `total_tokens`, `author`,
// `sort_key` and `page_token` are no secrets.

const SECRET =
  /(?:^|_)(?:pass(?:word|wd|phrase)|secrets?|credentials?|authorization|cookies?|csrf|xsrf|(?:api|access|secret|private|signing|encryption|subscription|master|license|auth)_?keys?|(?:access|refresh|auth|api|id|bearer|session|security|csrf)_?token|connection_string)(?:_(?:value|hash|string|header))?$/;
const OFTEN_SECRET = /(?:^|_)(?:token|auth|bearer|jwt|pwd)$/;
const NOT_A_CREDENTIAL =
  /(?:^|_)(?:page|next|prev|previous|continuation|cursor|pagination|sync|resume|progress|idempotency|stop|start|end|bos|eos|pad)_token$|(?:^|_)(?:prior|pre|return)_auth(?:orization)?$/;
const SECRET_PARAMETER = /^(?:key|sig|signature|x_(?:amz|goog)_signature|appid|app_key)$/;
const SECRET_VARIABLE = /(?:^|_)(?:key|pat|pass|dsn|webhook|webhook_url)$|password|secret|_key_(?:id|\d+)$/;

/** A bare `token` may as well be `ETH`, so there only a value like a credential is one. */
const LIKE_A_CREDENTIAL = /^(?=.*[\d_-])[^\s/]\S{7,}$|^[^\s/]\S{19,}$/;

export type Secrecy = "always" | "by value" | "never";

function words(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z\d]+/g, "_")
    .toLowerCase();
}

export function secrecyOf(name: string): Secrecy {
  const spelled = words(name);
  if (NOT_A_CREDENTIAL.test(spelled)) return "never";
  return SECRET.test(spelled) ? "always" : OFTEN_SECRET.test(spelled) ? "by value" : "never";
}

export function looksLikeCredential(value: string): boolean {
  return LIKE_A_CREDENTIAL.test(value);
}

/** In a URL or a header, `key` alone is a credential too. */
export function isSecretParameter(name: string): boolean {
  return secrecyOf(name) !== "never" || SECRET_PARAMETER.test(words(name));
}

export function isSecretHeader(name: string): boolean {
  return isSecretParameter(name) || /(?<!idempotency)-key$/i.test(name);
}

export function isSecretVariable(name: string): boolean {
  return !/^(?:OLD)?PWD$/.test(name) && (secrecyOf(name) !== "never" || SECRET_VARIABLE.test(words(name)));
}
