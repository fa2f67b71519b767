import { createLocalJWKSet, type JWTVerifyGetKey } from "jose";
import { ServiceError } from "./errors";
import { fetchJson, unusableReplyError } from "./upstream";

/**
 * Fetches the issuer's current signing keys. Nothing is cached, since requests are rare. A new key therefore works at
 * once, and a withdrawn one stops working at once.
 */
export async function fetchIssuerKeys(issuer: string): Promise<JWTVerifyGetKey> {
  const purpose = "the OIDC signing keys";
  // The keys are not always under the issuer's path. An issuer that ends in an enterprise slug uses its host's keys.
  const discovery = await fetchJson(`${issuer}/.well-known/openid-configuration`, purpose);
  if (discovery.status === 404) {
    throw new ServiceError(
      500,
      "The service's OIDC_ISSUER has no OpenID configuration: set it to the iss claim of your jobs.",
    );
  }
  const url = discovery.body.jwks_uri;
  if (discovery.status !== 200 || typeof url !== "string" || !url.startsWith("https://")) {
    throw unusableReplyError(discovery, purpose);
  }
  const reply = await fetchJson(url, purpose);
  const { keys } = reply.body;
  if (reply.status !== 200 || !Array.isArray(keys)) throw unusableReplyError(reply, purpose);
  return createLocalJWKSet({ keys });
}
