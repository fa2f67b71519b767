// This module reads what a trace says about a tool besides its name: its namespace or MCP server, and whether it only
// reads.
import { isObject, type JsonObject } from "../core/json.js";
import type { TraceStep } from "../core/schemas/trace.js";
import { type Field, listOf, objectOf, textOf } from "./fields.js";

/** Frameworks keep the provider's own fields under these keys. */
const PROVIDER_FIELDS = ["providerData", "provider_details", "extras"];
/** The Vercel AI SDK keeps a provider's fields under these keys, and then under the provider's name. */
const BY_PROVIDER = ["providerMetadata", "providerOptions", "callProviderMetadata"];

/** Returns the namespace or MCP server that a call names. */
export function namespaceIn(call: JsonObject): string | undefined {
  let found = ownNamespace(call);
  for (const key of PROVIDER_FIELDS) if (call[key]) found ??= ownNamespace(call[key]);
  for (const key of BY_PROVIDER)
    if (call[key]) found ??= Object.values(objectOf(call[key])).map(ownNamespace).find(Boolean);
  return found;
}

function ownNamespace(holder: Field): string | undefined {
  const { namespace, server_label, serverLabel, server_name, serverName } = objectOf(holder);
  return textOf(namespace ?? server_label ?? serverLabel ?? server_name ?? serverName);
}

/**
 * Returns a name for an MCP server that is the same on every machine. The OpenAI Agents SDK names an unnamed server
 * after its command or URL. A command, a port and a query differ between machines, so only a URL's host and path are
 * kept.
 */
export function serverName(given: Field): string | undefined {
  const name = textOf(given);
  const address = name && /^(?:stdio|sse|streamable[-_]http): (.*)/s.exec(name)?.[1];
  if (address === undefined) return name;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.hostname ? url.hostname + url.pathname.replace(/\/$/, "") : undefined;
}

/**
 * Reads from MCP annotations whether a tool only reads. By the specification, `destructiveHint` means nothing beside a
 * true `readOnlyHint`. OpenAI writes `read_only: false` for a tool that has no annotation, so only its `true` counts.
 */
export function readOnlyIn(annotations: Field): boolean | undefined {
  const { readOnlyHint, read_only_hint, read_only, destructiveHint, destructive_hint } = objectOf(annotations);
  const hint = readOnlyHint ?? read_only_hint ?? (read_only === true || undefined);
  if (typeof hint === "boolean") return hint;
  return (destructiveHint ?? destructive_hint) === true ? false : undefined;
}

/** Collects the annotations in the lists of tools that a run's model was offered. */
export class ToolHints {
  /** Whether each tool only reads, by its name and then by its namespace. */
  private readonly hints = new Map<string, Map<string | undefined, boolean>>();

  learn(tools: Field, namespace?: string): void {
    for (const tool of listOf(tools).filter(isObject)) {
      if (tool.type !== "namespace") this.learnOne(tool, namespace);
      else for (const member of listOf(tool.tools).filter(isObject)) this.learnOne(member, textOf(tool.name));
    }
  }

  /** Sets `metadata.read_only` on the calls of annotated tools. */
  mark(steps: readonly TraceStep[]): void {
    for (const { step_type, name, metadata } of this.hints.size ? steps : []) {
      const byNamespace = step_type === "tool_call" ? this.hints.get(name) : undefined;
      const hint = byNamespace?.get(textOf(metadata?.namespace)) ?? byNamespace?.get(undefined);
      if (hint !== undefined && metadata) metadata.read_only ??= hint;
    }
  }

  private learnOne(tool: JsonObject, namespace: string | undefined): void {
    const definition = isObject(tool.function) ? tool.function : tool;
    const name = textOf(definition.name);
    const hint = readOnlyIn(definition.annotations ?? tool.annotations ?? objectOf(definition.metadata).annotations);
    if (name && hint !== undefined) this.hints.set(name, (this.hints.get(name) ?? new Map()).set(namespace, hint));
  }
}
