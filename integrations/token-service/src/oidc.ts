import { errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { ServiceError } from "./errors";
import { fetchIssuerKeys } from "./issuer-keys";

/** These are the verified claims about the job that asks for a token. */
export interface Job {
  repository: string;
  repositoryId: number;
  event: string;
  ref: string;
  workflowRef: string;
}

const CLOCK_SKEW_SECONDS = 30;
const SEND_OIDC = 'send the OIDC token of a job with "id-token: write" as "Authorization: Bearer <token>"';

export async function identifyJob(request: Request, issuer: string): Promise<Job> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.get("Authorization") ?? "")?.[1];
  if (!token) throw badTokenError(`The request has no bearer token: ${SEND_OIDC}.`);
  const audience = new URL(request.url).origin;
  // jose asks for a key only for a well-formed RS256 JWT, so a malformed token causes no request to GitHub.
  const key: JWTVerifyGetKey = async (header, input) => (await fetchIssuerKeys(issuer))(header, input);
  try {
    const { payload } = await jwtVerify(token, key, {
      algorithms: ["RS256"],
      issuer,
      audience,
      requiredClaims: ["exp"],
      clockTolerance: CLOCK_SKEW_SECONDS,
    });
    return toJob(payload);
  } catch (error) {
    throw error instanceof errors.JOSEError ? badTokenError(explain(error, audience)) : error;
  }
}

function toJob(payload: JWTPayload): Job {
  const claim = (name: string, form = /./): string => {
    const value = payload[name];
    if (typeof value === "string" && form.test(value)) return value;
    throw badTokenError(`The token has no valid ${name} claim: ${SEND_OIDC}.`);
  };
  return {
    repository: claim("repository", /^[\w-]+\/(?!\.\.?$)[\w.-]+$/),
    // The id may have at most 15 digits, so that a JavaScript number holds it exactly.
    repositoryId: Number(claim("repository_id", /^[1-9]\d{0,14}$/)),
    event: claim("event_name"),
    ref: claim("ref"),
    workflowRef: claim("workflow_ref"),
  };
}

function explain(error: errors.JOSEError, audience: string): string {
  if (error instanceof errors.JWTExpired) return "The token has expired: request it just before calling the service.";
  if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed) {
    return "The token is not signed by the trusted issuer: send it unchanged, and on GitHub Enterprise set the service's OIDC_ISSUER.";
  }
  switch (error instanceof errors.JWTClaimValidationFailed && error.claim) {
    case "aud":
      return `The token is meant for another service: request it with the audience ${audience}.`;
    case "iss":
      return "The token comes from another issuer: if your enterprise has its own, set the service's OIDC_ISSUER to it.";
    case "nbf":
      return "The token is not valid yet: check the issuer's clock and run the job again.";
    default:
      return `The bearer token is not an OIDC token of GitHub Actions: ${SEND_OIDC}.`;
  }
}

function badTokenError(message: string): ServiceError {
  return new ServiceError(401, message, { "WWW-Authenticate": "Bearer" });
}
