// Works out which servers the agent talks to, and which variables point it at them.

import { showValue } from "../../../core/display.js";
import type { Environment } from "../../../core/environment.js";
import { UserError } from "../../../core/errors.js";
import type { Cassette } from "../../../core/schemas/cassette.js";

interface Provider {
  name: string;
  /** A provider with no default URL is recorded only when one of its variables is set. */
  defaultUrl?: string;
  /** These variables all hold the base URL. Clients disagree on which one wins, so all are set. */
  variables: string[];
  /** This variable holds the API key. */
  key?: string;
}

const PROVIDERS: readonly Provider[] = [
  {
    name: "openai",
    defaultUrl: "https://api.openai.com/v1",
    variables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    key: "OPENAI_API_KEY",
  },
  {
    name: "anthropic",
    defaultUrl: "https://api.anthropic.com",
    variables: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"],
    key: "ANTHROPIC_API_KEY",
  },
  {
    name: "gemini",
    defaultUrl: "https://generativelanguage.googleapis.com",
    variables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    key: "GEMINI_API_KEY",
  },
  {
    name: "ollama",
    defaultUrl: "http://127.0.0.1:11434",
    variables: ["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
  },
  // Vertex has no default URL: given a base URL, Google's clients drop the project and location that they took from the
  // environment.
  { name: "vertex", variables: ["GOOGLE_VERTEX_BASE_URL"] },
  { name: "azure", variables: ["AZURE_OPENAI_ENDPOINT"], key: "AZURE_OPENAI_API_KEY" },
];
/** These variables hold a longer path than the provider's other variables. */
const SUFFIXES: Record<string, string> = { GEMINI_API_BASE: "/v1beta" };
/** A replay needs no real URL, so it uses this one for an upstream whose variable is unset. */
const DUMMY_URL = "http://upstream.invalid";

/**
 * A route leads to one server, and gets a loopback port of its own. Only the origin in a variable is changed, so any
 * path still works.
 */
export interface Route {
  upstream: string;
  origin: string;
  /** Each variable that points at the server is listed with the base URL that it holds. */
  bases: Map<string, URL>;
}

export function isProvider(upstream: string): boolean {
  return PROVIDERS.some(({ name }) => name === upstream);
}

export function httpUpstreamsOf({ exchanges }: Cassette): string[] {
  return exchanges.flatMap(({ request }) => (request.kind === "http" ? request.upstream : []));
}

export function keyVariableOf(upstream: string): string | undefined {
  return PROVIDERS.find(({ name }) => name === upstream)?.key;
}

export function isUrlVariable(variable: string): boolean {
  return PROVIDERS.some(({ variables }) => variables.includes(variable));
}

/**
 * Returns a route for each server that the agent may call. `configured` is `[capture.upstreams]`. `replayed` names the
 * upstreams in the cassettes to replay, which need no real URL.
 */
export function routesOf(
  given: Environment,
  configured: Record<string, string>,
  replayed?: readonly string[],
): Route[] {
  const env = { ...configured };
  for (const [name, value] of Object.entries(given)) if (value?.trim()) env[name] = value.trim();
  const own = new Set([...Object.keys(configured), ...(replayed ?? []).filter((name) => !isProvider(name))]);
  const custom = [...own].filter((name) => !isUrlVariable(name)).map((name) => ({ name, variables: [name] }));
  // Azure's client for JavaScript takes OPENAI_BASE_URL over its endpoint, and would send its key to OpenAI.
  const usesAzure = Boolean(env.AZURE_OPENAI_ENDPOINT) || replayed?.includes("azure");

  return [...PROVIDERS, ...custom].flatMap(({ name, defaultUrl, variables }: Provider) => {
    const first = variables.find((variable) => env[variable]);
    const fallback = name === "openai" && usesAzure ? undefined : defaultUrl;
    const isNeeded = replayed && (replayed.includes(name) || own.has(name));
    const root = first ? rootOf(first, env[first]!) : (fallback ?? (isNeeded ? (defaultUrl ?? DUMMY_URL) : undefined));
    if (!root && own.has(name))
      throw new UserError(`${name} is not set, and [capture.upstreams] gives no URL for it. Set one of the two.`);
    if (!root) return [];
    const routes = new Map<string, Route>();
    for (const variable of variables) {
      const base = parseUrl(variable, env[variable] || root + (SUFFIXES[variable] ?? ""));
      if (!routes.has(base.origin)) routes.set(base.origin, { upstream: name, origin: base.origin, bases: new Map() });
      routes.get(base.origin)!.bases.set(variable, base);
    }
    return [...routes.values()];
  });
}

function rootOf(variable: string, value: string): string {
  const root = parseUrl(variable, value).href.replace(/\/$/, "");
  const suffix = SUFFIXES[variable];
  return suffix && root.endsWith(suffix) ? root.slice(0, -suffix.length) : root;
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
