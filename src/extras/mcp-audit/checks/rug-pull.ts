// Compares a server's tools and instructions with the reviewed ones in the lock. A change after the review is known as
// a rug pull.
import { sameValue } from "../../../core/canonical.js";
import { listed, showChangeParts } from "../../../core/display.js";
import { formatPath, isObject, type Json, type JsonPath, mapLeaves, valueAt } from "../../../core/json.js";
import { maskShapes } from "../../../core/redaction/secret-shapes.js";
import { canonicalListing } from "../lock.js";
import type { McpSeverity } from "../schema.js";
import type { Finding, Server, ToolListing } from "../server.js";

const FIX = "Review it, then run with --update-lock.";
const VALUE_WIDTH = 80;

export function checkRugPull(server: Server, locked: ToolListing | undefined): Finding[] {
  if (!server.listing) return [];
  // A server that is not in the lock is a finding, or renaming a server would avoid the comparison.
  if (!locked)
    return [
      { code: "unlocked_server", severity: "high", message: `The lock does not have this server. ${FIX}`, server },
    ];
  const now = canonicalListing(server.listing);
  const findings: Finding[] = [];
  const add = (severity: McpSeverity, what: string, tool?: string): void => {
    findings.push({ code: "rug_pull", severity, message: `${what}. ${FIX}`, server, tool });
  };
  if (now.instructions !== locked.instructions)
    add("high", `The server's instructions have changed: ${change(locked.instructions, now.instructions)}`);
  for (const tool of now.tools) {
    const namesakes = locked.tools.filter(({ name }) => name === tool.name);
    const [old] = namesakes;
    if (!old) add("high", "This tool is not in the lock", tool.name);
    else if (!namesakes.some((one) => sameValue(one, tool))) {
      const [first, ...others] = changedPlaces(old, tool, []);
      const more = others.length ? `. So has ${listed(others.map((path) => formatPath(path)))}` : "";
      add(
        "high",
        `${formatPath(first!)} has changed: ${change(valueAt(old, first!), valueAt(tool, first!))}${more}`,
        tool.name,
      );
    }
  }
  for (const { name } of locked.tools)
    if (!now.tools.some((tool) => tool.name === name)) add("low", "This tool of the lock is gone", name);
  return findings;
}

function changedPlaces(old: Json | undefined, now: Json | undefined, path: JsonPath): JsonPath[] {
  if (!isObject(old) || !isObject(now)) return sameValue(old, now) ? [] : [path];
  return Object.keys({ ...old, ...now }).flatMap((key) =>
    changedPlaces(valueAt(old, [key]), valueAt(now, [key]), [...path, key]),
  );
}

function change(old: Json | undefined, now: Json | undefined): string {
  const masked = (value: Json | undefined): Json | undefined =>
    value && mapLeaves(value, (leaf) => (typeof leaf === "string" ? maskShapes(leaf) : leaf));
  return showChangeParts(masked(old), masked(now), VALUE_WIDTH).join(" -> ");
}
