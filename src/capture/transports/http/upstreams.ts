// Names the servers that the agent talks to, and works out which variables point it at them.

import { isOrigin } from "../../../core/api-requests.js";
import { showValue } from "../../../core/display.js";
import type { Environment } from "../../../core/environment.js";
import { UserError } from "../../../core/errors.js";
import type { Cassette } from "../../../core/schemas/cassette.js";
import { addressOf, isLoopback } from "./hosts.js";

interface Provider {
  name: string;
  /** The provider's clients call this URL unless they are given another. */
  defaultUrl?: string;
  /** These variables all hold the base URL, each for some of the provider's clients. */
  variables: string[];
  /** This variable holds the API key, which clients send in this header. */
  key?: { variable: string; header: string };
}

export const PROVIDERS: readonly Provider[] = [
  {
    name: "openai",
    defaultUrl: "https://api.openai.com/v1",
    variables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    key: { variable: "OPENAI_API_KEY", header: "authorization" },
  },
  {
    name: "anthropic",
    defaultUrl: "https://api.anthropic.com",
    variables: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"],
    key: { variable: "ANTHROPIC_API_KEY", header: "x-api-key" },
  },
  {
    name: "gemini",
    defaultUrl: "https://generativelanguage.googleapis.com",
    variables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    key: { variable: "GEMINI_API_KEY", header: "x-goog-api-key" },
  },
  {
    name: "ollama",
    defaultUrl: "http://127.0.0.1:11434",
    variables: ["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
  },
  { name: "vertex", variables: ["GOOGLE_VERTEX_BASE_URL"] },
  { name: "azure", variables: ["AZURE_OPENAI_ENDPOINT"], key: { variable: "AZURE_OPENAI_API_KEY", header: "api-key" } },
];
/** These variables hold a longer path than the provider's other variables. */
const SUFFIXES: Record<string, string> = { GEMINI_API_BASE: "/v1beta" };
/** A replay needs no real URL, so it uses this one for an upstream whose variable is unset. */
const DUMMY_URL = "http://upstream.invalid";

/** A route leads to one server. */
export interface Route {
  upstream: string;
  origin: string;
  /** Each variable that points at the server is listed with the base URL that it holds. */
  bases: Map<string, URL>;
}

export function isProvider(upstream: string): boolean {
  return providerNamed(upstream) !== undefined;
}

export function providerNamed(upstream: string): Provider | undefined {
  return PROVIDERS.find(({ name }) => name === upstream);
}

export function httpUpstreamsOf({ exchanges }: Cassette): string[] {
  return exchanges.flatMap(({ request }) => (request.kind === "http" ? request.upstream : []));
}

export function isUrlVariable(variable: string): boolean {
  return PROVIDERS.some(({ variables }) => variables.includes(variable));
}

/** AWS signs the host of a request, so its endpoints are left as they are, and recorded like a URL in code. */
export function isSignedEndpoint(variable: string): boolean {
  return variable.startsWith("AWS_ENDPOINT_URL");
}

/** Returns a URL that a replay can put in one of a provider's variables. */
export function standInUrl({ defaultUrl = DUMMY_URL }: Provider, variable: string): string {
  return defaultUrl + (SUFFIXES[variable] ?? "");
}

/**
 * Returns a route for each server that a variable names. A provider's variable that is unset stays so, since a value of
 * ours would override a profile, or an endpoint in code. `configured` is `[capture.upstreams]`. `replayed` names the
 * upstreams in the cassettes to replay, which need no real URL.
 */
export function routesOf(
  given: Environment,
  configured: Record<string, string>,
  replayed?: readonly string[],
): Route[] {
  const own = new Set([
    ...Object.keys(configured).filter((name) => !isUrlVariable(name)),
    ...(replayed ?? []).filter((name) => !isProvider(name) && !isOrigin(name)),
  ]);
  const custom = [...own].map((name) => ({ name, variables: [name] }));
  return [...PROVIDERS, ...custom].flatMap(({ name, variables }) => {
    const routes = new Map<string, Route>();
    for (const variable of variables) {
      const value = given[variable]?.trim() || configured[variable] || (replayed && own.has(name) && DUMMY_URL);
      if (!value && own.has(name))
        throw new UserError(`${name} is not set, and [capture.upstreams] gives no URL for it. Set one of the two.`);
      if (!value) continue;
      const base = parseUrl(variable, value);
      if (!routes.has(base.origin)) routes.set(base.origin, { upstream: name, origin: base.origin, bases: new Map() });
      routes.get(base.origin)!.bases.set(variable, base);
    }
    return [...routes.values()];
  });
}

/**
 * Returns the route to a server that the agent addressed itself. A provider has the same name as when a variable leads
 * to it. A server on this machine is named without its port, which often differs from run to run.
 */
export function directRoute(url: URL): Route {
  const nameOf = (one: URL): string => (isLoopback(addressOf(one).host) ? `${one.protocol}//localhost` : one.origin);
  const isAt = (base: URL): boolean => nameOf(base) === nameOf(url) && base.port === url.port;
  const provider = PROVIDERS.find(({ defaultUrl }) => defaultUrl && isAt(new URL(defaultUrl)));
  const bases = new Map(provider ? [["", new URL(provider.defaultUrl!)]] : []);
  return { upstream: provider?.name ?? nameOf(url), origin: url.origin, bases };
}

/** Tells whether a request for `target` at a server is below one of the route's base URLs. */
export function leadsTo({ origin, bases }: Route, server: URL, target: string): boolean {
  const path = `${target.replace(/\?.*/s, "")}/`;
  const isBelow = ({ pathname }: URL): boolean => path.startsWith(pathname.replace(/\/?$/, "/"));
  return origin === server.origin && [...bases.values()].some(isBelow);
}

/** Returns the value for `variable` that leads to the same server as `value` does in its sibling `source`. */
export function siblingUrl(source: string, value: string, variable: string): string {
  const root = parseUrl(source, value).href.replace(/\/$/, "");
  const suffix = SUFFIXES[source];
  return (suffix && root.endsWith(suffix) ? root.slice(0, -suffix.length) : root) + (SUFFIXES[variable] ?? "");
}

function parseUrl(variable: string, value: string): URL {
  const isBareHost = variable === "OLLAMA_HOST" && !value.includes("://");
  const text = isBareHost ? `http://${value.replace(/^(?=:)/, "127.0.0.1")}` : value;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(
      `${variable} is ${showValue(value.replace(/[^/]*@/, ""))}. It must start with http:// or https://.`,
    );
  if (isBareHost && !/:\d+(?:\/|$)/.test(value)) url.port = "11434";
  return url;
}

/**
 * Returns the route's variables, pointed at `host`. A closing slash is kept, since clients join paths in different
 * ways.
 */
export function redirectedVariables({ bases }: Route, host: string): Environment {
  const entries = [...bases].map(([variable, { username, password, pathname, search }]) => {
    const user = username || password ? `${username}:${password}@` : "";
    return [variable, `http://${user}${host}${pathname === "/" ? "" : pathname}${search}`];
  });
  return Object.fromEntries(entries);
}

/** Removes the base URL's path, which is not recorded because it differs between machines and may hold a secret. */
export function pathBelowBase({ bases }: Route, path: string): string {
  const prefixes = [...bases.values()].map(({ pathname }) => pathname.replace(/\/$/, ""));
  const fitting = prefixes.filter((prefix) => `${path}/`.startsWith(`${prefix}/`));
  return path.slice(Math.max(0, ...fitting.map(({ length }) => length)));
}

/**
 * Adds the /v1 that an Anthropic request may lack. Anthropic's own SDK appends it to ANTHROPIC_BASE_URL, but the Vercel
 * AI SDK expects the variable to include it.
 */
export function targetAtUpstream({ upstream }: Route, target: string): string {
  return upstream === "anthropic" && /^\/messages\b/.test(target) ? `/v1${target}` : target;
}
