// Recognises the requests whose answers hold secrets. A cloud's services are known by their paths and headers, since a
// variable may move them to any host.
import type { IncomingHttpHeaders } from "node:http";
import { objectOf } from "../../../../adapters/fields.js";
import type { Environment } from "../../../../core/environment.js";
import { forEachLeaf, type JsonObject } from "../../../../core/json.js";
import { hintOf } from "../../../../core/redaction/secret-names.js";
import type { HttpRequest } from "../../../../core/schemas/cassette.js";

/** A machine in a cloud asks one of these for its own credentials. */
export const METADATA_HOSTS: readonly string[] = [
  "169.254.169.254",
  "169.254.170.2",
  "169.254.170.23",
  "metadata.google.internal",
];

const TOKEN_PATHS = [
  /^\/latest\/(?:api\/token$|meta-data\/(?:iam|placement)\/)/, // Amazon EC2
  /^\/computeMetadata\/v1\b|:(?:generateAccessToken|generateIdToken|signJwt)$/, // Google Cloud
  /^\/metadata\/(?:identity\/oauth2\/token|instance\/compute\/location)$|^\/msi\/token\/?$/i, // Azure
  /\/app\/installations\/\d+\/access_tokens$|\/idtoken(?:\/[\da-f-]{36}){0,2}$/i, // GitHub Apps and Actions
  /\/oauth2?(?:\/v?[\d.]+)?\/(?:access_)?token$|\/v1\/auth\/.+\/login\b/, // OAuth with no grant type, and Vault
  // A client reads these before it signs in.
  /\/\.well-known\/(?:openid-configuration|oauth-[a-z-]+|jwks\.json)\b|\/common\/discovery\/instance$/,
];
/** Amazon ECS, EKS and single sign-on answer a GET here. Other APIs keep records of credentials under such a path. */
const TOKEN_READ_PATH = /^\/v[12]\/credentials(?:\/[\da-f-]{36})?$|^\/federation\/credentials$/;
/** Each of these holds the URL of a credential service on this machine, whose path may be any. */
const TOKEN_URL_VARIABLES = ["AWS_CONTAINER_CREDENTIALS_FULL_URI", "IDENTITY_ENDPOINT", "MSI_ENDPOINT"];
const TOKEN_ACTION = /^(?:AssumeRole\w*|Get(?:Session|Federation|WebIdentity)Token)$/;
const TOKEN_TARGET = /\.(?:GetCredentialsForIdentity|GetOpenIdToken\w*|GetAuthorizationToken)$/;

const MACHINE_FACT =
  /^\/computeMetadata\/v1\/.*\/(?:(?:numeric-)?project-id|universe-domain|zone|region|email)$|^\/latest\/meta-data\/placement\/|^\/metadata\/instance\/compute\/location$/;

const STORE_TARGET =
  /^(?:secretsmanager\.\w*GetSecretValue|AmazonSSM\.GetParameters?\w*|TrentService\.(?:Decrypt|GenerateDataKey))$/;
const STORE_URL = /\.vault\.azure\.net\/secrets\/|\/secrets\/[^/]+\/versions\/[^/]+:access$|\/v\d\/.*\bsecrets\b/;
const SIGN_IN_TARGET = /\.(?:\w*InitiateAuth|\w*RespondToAuthChallenge)$/;
const SIGN_IN_PATH =
  /(?:^|[/:._-])(?:(?:log|sign)[-_]?[io]n(?:WithPassword|WithCustomToken)?|authenticate|(?:access|auth|refresh)[-_]?tokens?|auth(?:\/refresh)?)\/?$/i;
/** These paths also name ordinary things, such as a checkout's session, so they count only if a secret is sent. */
const POSSIBLE_SIGN_IN_PATH = /(?:^|[/._-])(?:tokens?|sessions?|tickets?|refresh|exchange)\/?$/i;

/** All that a `store` returns is secret. A `sign-in` also describes the user, which an agent may need. */
export type SecretService = "sign-in" | "store";

/**
 * If a request is one with which a client fetches its own credentials, returns all that is recorded of it. What it sends
 * is secret or new each time, and whether it is made at all depends on the machine and its caches.
 */
export function tokenRequestOf(
  request: HttpRequest,
  headers: IncomingHttpHeaders,
  env: Environment = {},
): HttpRequest | undefined {
  const { kind, upstream, method, path } = request;
  const action = String(fieldsOf(request).Action ?? headers["x-amz-target"] ?? "");
  const isForToken =
    grantOf(request) !== undefined ||
    TOKEN_ACTION.test(action) ||
    TOKEN_TARGET.test(action) ||
    (method !== "DELETE" && TOKEN_PATHS.some((pattern) => pattern.test(path))) ||
    (method === "GET" && TOKEN_READ_PATH.test(path)) ||
    TOKEN_URL_VARIABLES.some((name) => isUrlOf(env[name], headers.host, path)) ||
    headers["metadata-flavor"] === "Google";
  return isForToken ? { kind, upstream, method, path, ...(action && { query: { action } }) } : undefined;
}

function isUrlOf(text: string | undefined, host: string | undefined, path: string): boolean {
  const url = text && URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && url.host === host && url.pathname === path;
}

/** A metadata service also tells a machine's project and region, which are no secrets and become part of later URLs. */
export function asksForMachineFact({ path }: HttpRequest): boolean {
  return MACHINE_FACT.test(path);
}

/** Tells which kind of service a request asks for secrets, if any. Such a request is compared like any other. */
export function secretServiceOf(request: HttpRequest, headers: IncomingHttpHeaders): SecretService | undefined {
  const { upstream, method, path } = request;
  const target = String(headers["x-amz-target"] ?? "");
  const isStoreRead = method === "GET" && ("x-vault-token" in headers || STORE_URL.test(upstream + path));
  if (isStoreRead || STORE_TARGET.test(target)) return "store";
  const sendsSecret = (): boolean =>
    holdsSecretField(fieldsOf(request)) || /^basic /i.test(headers.authorization ?? "");
  const isSignIn = SIGN_IN_PATH.test(path)
    ? method === "POST" || sendsSecret()
    : POSSIBLE_SIGN_IN_PATH.test(path) && holdsSecretField(fieldsOf(request));
  return isSignIn || SIGN_IN_TARGET.test(target) ? "sign-in" : undefined;
}

/** Tells whether a request only fetches secrets, so that making it once more changes nothing. */
export function onlyFetchesSecrets(request: HttpRequest, headers: IncomingHttpHeaders): boolean {
  const service = secretServiceOf(request, headers);
  // A path such as `/payments/auth` looks like a sign-in too, but gets no password.
  return service === "store" || (service === "sign-in" && holdsSecretField(fieldsOf(request)));
}

/** Returns the grant type of an OAuth request. AWS spells the field in its own way. */
export function grantOf(request: HttpRequest): string | undefined {
  const { grant_type, grantType } = fieldsOf(request);
  const grant = grant_type ?? grantType;
  return typeof grant === "string" && /token|oauth|auth/i.test(request.path) ? grant : undefined;
}

export function fieldsOf({ query, body }: HttpRequest): JsonObject {
  return { ...query, ...objectOf(body) };
}

function holdsSecretField(fields: JsonObject): boolean {
  let isFound = false;
  forEachLeaf(fields, (_, key) => {
    isFound ||= hintOf(key)?.secrecy === "always";
  });
  return isFound;
}
