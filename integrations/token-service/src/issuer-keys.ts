import { createLocalJWKSet, type JWTVerifyGetKey } from "jose";
import { ServiceError } from "./errors";
import { ask, unusable } from "./upstream";

/**
 * The issuer's present signing keys. Nothing is cached: requests are rare, and this way a new key works
 * and a withdrawn one stops working at once.
 */
export async function fetchIssuerKeys(issuer: string): Promise<JWTVerifyGetKey> {
  const purpose = "the OIDC signing keys";
  // The keys are not always under the issuer's path: one that ends in an enterprise slug shares those of its host.
  const discovery = await ask(`${issuer}/.well-known/openid-configuration`, purpose);
  if (discovery.status === 404) {
    throw new ServiceError(
      500,
      "The service's OIDC_ISSUER has no OpenID configuration: set it to the iss claim of your jobs.",
    );
  }
  const url = discovery.body.jwks_uri;
  if (discovery.status !== 200 || typeof url !== "string" || !url.startsWith("https://")) {
    throw unusable(discovery, purpose);
  }
  const reply = await ask(url, purpose);
  const { keys } = reply.body;
  if (reply.status !== 200 || !Array.isArray(keys)) throw unusable(reply, purpose);
  return createLocalJWKSet({ keys });
}
