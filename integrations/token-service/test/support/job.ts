import type { KeyObject } from "node:crypto";
import { type JWTHeaderParameters, SignJWT } from "jose";
import { ISSUER, ISSUER_KEYS } from "./github";

export type Claims = Record<string, unknown>;

export const inSeconds = (seconds: number): number => Math.floor(Date.now() / 1000) + seconds;

/** Returns the OIDC token of a job that is allowed, unless `claims` say otherwise. */
export function oidcToken(
  claims: Claims & { aud: string },
  key: KeyObject | Uint8Array = ISSUER_KEYS.privateKey,
  header: JWTHeaderParameters = { alg: "RS256", kid: "first" },
): Promise<string> {
  const { repository = "acme/agent", ref = "refs/heads/main" } = claims;
  return new SignJWT({
    iss: ISSUER,
    sub: `repo:${repository}:ref:${ref}`,
    iat: inSeconds(0),
    nbf: inSeconds(-300),
    exp: inSeconds(300),
    repository,
    repository_id: "101",
    event_name: "issue_comment",
    ref,
    workflow_ref: `${repository}/.github/workflows/agentdiff.yml@${ref}`,
    ...claims,
  })
    .setProtectedHeader(header)
    .sign(key);
}
