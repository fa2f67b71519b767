import type { Environment } from "../core/environment.js";
import { STAND_IN_KEY } from "../core/redaction/known-secrets.js";
import type { Cassette } from "../core/schemas/cassette.js";
import { httpUpstreamsOf, keyVariableOf } from "./transports/http/upstreams.js";

/**
 * Returns a dummy value for each key that the cassette needs and `env` lacks. Clients refuse to start without a key.
 */
export function standInKeys(cassette: Cassette, env: Environment): Environment {
  const names = [
    ...cassette.key_variables,
    ...httpUpstreamsOf(cassette).flatMap((upstream) => keyVariableOf(upstream) ?? []),
  ];
  return Object.fromEntries(names.filter((name) => !env[name]).map((name) => [name, STAND_IN_KEY]));
}

/**
 * Returns variables that make the agent bypass a company's proxy for our loopback ports, which that proxy cannot reach.
 */
export function proxyExemption(env: Environment): Environment {
  if (!Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name))) return {};
  const exempt = env.no_proxy || env.NO_PROXY;
  const list = exempt === "*" ? exempt : `${exempt ? `${exempt},` : ""}127.0.0.1`;
  return { no_proxy: list, NO_PROXY: list };
}
