// Chooses who the bot acts as: the repository's own App, or else the App behind a token service, or else the workflow.

import { createPrivateKey, sign } from "node:crypto";
import * as z from "zod";
import { clip } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { connect, type GitHub } from "./client.js";
import { type Job, urlIn } from "./job.js";

const PERMISSIONS = { contents: "write", pull_requests: "write" } as const;
/** The token service makes six requests, and gives each ten seconds. */
const TIMEOUT_MS = 70_000;

const SOURCES: [name: string, mint: (job: Job) => Promise<string | undefined>][] = [
  ["The App's secrets", fromAppSecrets],
  ["The token service", fromService],
];

/** Runs `work` as the bot. A minted token never leaves this process, and is revoked when the work is done. */
export async function asBot<T>(job: Job, work: (github: GitHub) => Promise<T>): Promise<T> {
  const token = await mintToken(job);
  if (!token) return work(job.github);
  // The runner obeys this command on stdout or stderr, and hides the token in all of the log.
  if (job.env.GITHUB_ACTIONS) job.command(`::add-mask::${token}`);
  const github = connect(job.apiUrl, token, job.tell);
  try {
    return await work(github);
  } finally {
    await github.request("DELETE /installation/token").catch(() => job.tell("The bot's token is left to expire."));
  }
}

async function mintToken(job: Job): Promise<string | undefined> {
  for (const [name, mint] of SOURCES) {
    try {
      const token = await mint(job);
      if (token) return token;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      job.tell(`warning: ${name} gave no token, so the next identity is used. ${error.message}`);
    }
  }
  return undefined;
}

async function fromAppSecrets({ env, apiUrl, repo, tell }: Job): Promise<string | undefined> {
  const [id, key] = [env.AGENTDIFF_APP_ID?.trim(), env.AGENTDIFF_APP_PRIVATE_KEY?.trim()];
  if (!id && !key) return undefined;
  if (!id || !key) throw new UserError("Set both AGENTDIFF_APP_ID and AGENTDIFF_APP_PRIVATE_KEY.");
  const app = connect(apiUrl, appToken(id, key), tell);
  const installation = await app.request("GET /repos/{owner}/{repo}/installation", repo);
  const { data } = await app.request("POST /app/installations/{installation_id}/access_tokens", {
    installation_id: installation.data.id,
    repositories: [repo.repo],
    permissions: PERMISSIONS,
  });
  return data.token;
}

function appToken(id: string, pem: string): string {
  // GitHub allows a token ten minutes by its own clock, so this leaves a margin at each end for a clock that is off.
  const iat = Math.floor(Date.now() / 1000) - 60;
  const parts = [
    { alg: "RS256", typ: "JWT" },
    { iat, exp: iat + 540, iss: id },
  ];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  try {
    const key = createPrivateKey(pem.replaceAll("\\n", "\n"));
    return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
  } catch {
    throw new UserError("AGENTDIFF_APP_PRIVATE_KEY is no RSA key. Give it the whole text of the App's .pem file.");
  }
}

/** The service gets proof of which job is asking, and never the workflow's token. */
async function fromService({ env }: Job): Promise<string | undefined> {
  const service = urlIn(env, "AGENTDIFF_TOKEN_SERVICE");
  if (!service) return undefined;
  const { protocol, hostname, origin } = new URL(service);
  if (protocol !== "https:" && hostname !== "127.0.0.1" && hostname !== "localhost")
    throw new UserError("AGENTDIFF_TOKEN_SERVICE must start with https://.");
  const { ACTIONS_ID_TOKEN_REQUEST_URL: issuer = "", ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken } = env;
  if (!URL.canParse(issuer) || !requestToken) throw new UserError('The job needs the permission "id-token: write".');
  const request = new URL(issuer);
  request.searchParams.set("audience", origin);
  const idToken = await tokenFrom(request, "GET", requestToken, "value");
  return tokenFrom(new URL(`${service}/token`), "POST", idToken, "token");
}

async function tokenFrom(url: URL, method: string, bearer: string, field: string): Promise<string> {
  const headers = { authorization: `Bearer ${bearer}` };
  const response = await fetch(url, {
    method,
    headers,
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new UserError(`${url.origin} did not answer: ${(error.cause as Error | undefined)?.message ?? error.name}.`);
  });
  const body = z.record(z.string(), z.unknown()).safeParse(await response.json().catch(() => undefined)).data ?? {};
  const token = body[field];
  if (response.ok && typeof token === "string" && /^[\w.-]+$/.test(token)) return token;
  throw new UserError(`${url.origin} answered ${response.status}: ${clip(String(body.error ?? "no token."), 300)}`);
}
