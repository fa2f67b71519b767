// Which variables point the agent at which servers.

import { showValue } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import type { Environment } from "../../../core/redaction/redactor.js";
import type { Cassette } from "../../../core/schemas/cassette.js";

interface Provider {
  name: string;
  /** Without one, the provider is recorded only when one of its variables is set. */
  home?: string;
  /** Clients disagree on which alias wins, so all are set. */
  variables: string[];
  key?: string;
}

const PROVIDERS: readonly Provider[] = [
  {
    name: "openai",
    home: "https://api.openai.com/v1",
    variables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    key: "OPENAI_API_KEY",
  },
  {
    name: "anthropic",
    home: "https://api.anthropic.com",
    variables: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"],
    key: "ANTHROPIC_API_KEY",
  },
  {
    name: "gemini",
    home: "https://generativelanguage.googleapis.com",
    variables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    key: "GEMINI_API_KEY",
  },
  { name: "ollama", home: "http://127.0.0.1:11434", variables: ["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"] },
  // Given a base URL, Google's clients drop the project and location that they took from the environment.
  { name: "vertex", variables: ["GOOGLE_VERTEX_BASE_URL"] },
  { name: "azure", variables: ["AZURE_OPENAI_ENDPOINT"], key: "AZURE_OPENAI_API_KEY" },
];
/** What a variable holds beyond its aliases. */
const SUFFIXES: Record<string, string> = { GEMINI_API_BASE: "/v1beta" };
/** Stands for a URL that a replay has no need of. */
const NOWHERE = "http://upstream.invalid";

/** One server, which gets a loopback port of its own. Only the origin of a variable changes, so any path still works. */
export interface Route {
  upstream: string;
  origin: string;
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

/** `configured` is `[capture.upstreams]`. `replayed` names the upstreams of a recording, which need no real URL. */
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

  return [...PROVIDERS, ...custom].flatMap(({ name, home, variables }: Provider) => {
    const first = variables.find((variable) => env[variable]);
    const unasked = name === "openai" && usesAzure ? undefined : home;
    const isNeeded = replayed && (replayed.includes(name) || own.has(name));
    const root = first ? rootOf(first, env[first]!) : (unasked ?? (isNeeded ? (home ?? NOWHERE) : undefined));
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

/** The route's variables, pointed at `host`. A closing slash is kept, since clients join paths in different ways. */
export function redirected({ bases }: Route, host: string): Environment {
  const entries = [...bases].map(([variable, { username, password, pathname, search }]) => {
    const user = username || password ? `${username}:${password}@` : "";
    return [variable, `http://${user}${host}${pathname === "/" ? "" : pathname}${search}`];
  });
  return Object.fromEntries(entries);
}

/** The path as it is recorded: below the base, which differs between machines and may hold a secret. */
export function pathBelowBase({ bases }: Route, path: string): string {
  const prefixes = [...bases.values()].map(({ pathname }) => pathname.replace(/\/$/, ""));
  const fitting = prefixes.filter((prefix) => `${path}/`.startsWith(`${prefix}/`));
  return path.slice(Math.max(0, ...fitting.map(({ length }) => length)));
}

/** Anthropic's own SDK adds /v1 to ANTHROPIC_BASE_URL, and the Vercel AI SDK expects it there. */
export function targetAtUpstream({ upstream }: Route, target: string): string {
  return upstream === "anthropic" && /^\/messages\b/.test(target) ? `/v1${target}` : target;
}
