// Learns from a run's requests which variables its replay will need stand-ins for.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Environment } from "../../../../core/environment.js";
import { STAND_IN_KEY } from "../../../../core/redaction/known-secrets.js";
import type { Redactor } from "../../../../core/redaction/redactor.js";
import { looksLikeKey } from "../../../../core/redaction/secret-values.js";
import { MASK } from "../../../../core/redaction/stand-ins.js";
import type { HttpRequest } from "../../../../core/schemas/cassette.js";
import type { TrafficNotes } from "../traffic-notes.js";
import { providerNamed, type Route, standInUrl } from "../upstreams.js";
import { fieldsOf } from "./services.js";

const WEBHOOK = /^https?:\/\/[^/]*hooks?\.|\/(?:web)?hooks?\w{0,2}\//i;

/**
 * A provider's key gets a stand-in only if the run had one. A client that signs in another way, as with Azure Entra or a
 * workload identity, refuses a key beside that or prefers it.
 */
export function noteVariables(
  { standIns }: TrafficNotes,
  route: Route,
  headers: IncomingHttpHeaders,
  env: Environment,
): void {
  if (headers.authorization?.startsWith("AWS4-"))
    Object.assign(standIns, { AWS_ACCESS_KEY_ID: STAND_IN_KEY, AWS_SECRET_ACCESS_KEY: STAND_IN_KEY });
  const provider = providerNamed(route.upstream);
  if (!provider) return;
  for (const variable of route.bases.keys()) if (variable) standIns[variable] = standInUrl(provider, variable);
  const { key } = provider;
  const sent = key && headers[key.header];
  if (key && (env[key.variable] || (sent && /^(?!Bearer )|^Bearer sk-/.test(String(sent)))))
    standIns[key.variable] = STAND_IN_KEY;
}

/** What a request for a token sends is not recorded, yet its client needs the secret variables that it came from. */
export function noteSignInVariables(
  { standIns }: TrafficNotes,
  request: HttpRequest,
  { authorization = "" }: IncomingHttpHeaders,
  redactor: Redactor,
): void {
  const password = /:(.*)/s.exec(Buffer.from(/^basic (.*)/i.exec(authorization)?.[1] ?? "", "base64").toString())?.[1];
  // The code came in a redirect's URL, where its name does not show that it is a secret.
  const { code } = fieldsOf(request);
  if (typeof code === "string" && looksLikeKey(code)) redactor.learn(code);
  const sent = [...Object.values(fieldsOf(request)), password];
  for (const [variable, value] of redactor.secretVariables) if (sent.includes(value)) standIns[variable] = STAND_IN_KEY;
}

/**
 * Returns the path and query to record. A webhook's URL is its password, which a look at the path alone would not show.
 * If the URL came from a secret variable, a replay gets another at the same origin, and that is masked in the same way.
 */
export function withoutSecretUrl(
  { standIns }: TrafficNotes,
  { origin }: Route,
  { url: target, headers }: IncomingMessage,
  redactor: Redactor,
): string {
  const url = origin + target;
  for (const [variable, value] of redactor.secretVariables) {
    if (value.length <= origin.length + 1 || !url.startsWith(value) || redactor.text(value) !== MASK) continue;
    standIns[variable] = `${origin}/${STAND_IN_KEY}`;
    return `/${MASK}${url.slice(value.length)}`;
  }
  if (headers.authorization || !WEBHOOK.test(url)) return target!;
  return target!.replace(/^[^?]*/, (path) => path.replace(/[^/]+/g, (part) => (isRandom(part) ? MASK : part)));
}

/** A short one is rather an id that says where a message goes, as in a Slack webhook. */
function isRandom(segment: string): boolean {
  return segment.length >= 16 && looksLikeKey(segment);
}
