// Works out which variables a replay must add to the agent's own.
import type { Environment } from "../core/environment.js";
import { STAND_IN_KEY } from "../core/redaction/known-secrets.js";
import type { Cassette } from "../core/schemas/cassette.js";
import type { Replaying } from "./run-recording.js";
import { httpUpstreamsOf, PROVIDERS, siblingUrl, standInUrl } from "./transports/http/upstreams.js";

/**
 * Returns a dummy value for each variable that the recorded run had and `env` lacks, since clients refuse to start
 * without their key. A replay that may go live gets no dummy keys.
 */
export function standInsFor({ cassette, liveOnMiss }: Replaying, env: Environment): Environment {
  const keys = liveOnMiss ? [] : cassette.key_variables.map((name) => [name, STAND_IN_KEY]);
  const recorded = liveOnMiss ? {} : cassette.all_traffic?.stand_ins;
  const others = cassette.all_traffic ? recorded : standInsOfFormat1({ cassette, liveOnMiss }, env);
  return Object.fromEntries([...keys, ...Object.entries(others ?? {})].filter(([name]) => !env[name]?.trim()));
}

/** Names the keys that a live run probably needs and `env` lacks. AWS's are mostly in a profile, so they may be unset. */
export function missingKeys(cassette: Cassette, env: Environment): string[] {
  return Object.entries(standInsFor({ cassette, liveOnMiss: false }, env))
    .filter(
      ([name, value]) =>
        cassette.key_variables.includes(name) || (value?.includes(STAND_IN_KEY) && !name.startsWith("AWS_")),
    )
    .map(([name]) => name);
}

/** A cassette without `all_traffic` was recorded with every provider's variables set, and so needs them again. */
function standInsOfFormat1({ cassette, liveOnMiss }: Replaying, env: Environment): Environment {
  const called = httpUpstreamsOf(cassette);
  // Azure's client for JavaScript takes OPENAI_BASE_URL over its endpoint.
  const usesAzure = Boolean(env.AZURE_OPENAI_ENDPOINT) || called.includes("azure");
  const entries = PROVIDERS.flatMap((provider) => {
    const { name, defaultUrl, variables, key } = provider;
    const source = variables.find((variable) => env[variable]?.trim());
    if (!source && !called.includes(name) && (!defaultUrl || (name === "openai" && usesAzure))) return [];
    const urlFor = (variable: string): string =>
      source ? siblingUrl(source, env[source]!.trim(), variable) : standInUrl(provider, variable);
    const keys = key && called.includes(name) && !liveOnMiss ? [[key.variable, STAND_IN_KEY]] : [];
    return [...variables.map((variable) => [variable, urlFor(variable)]), ...keys];
  });
  return Object.fromEntries(entries);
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
