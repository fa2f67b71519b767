// Renders an MCP scan as SARIF 2.1.0, for code scanning and for editors.
import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { showName } from "../../core/display.js";
import { PACKAGE_VERSION } from "../../core/versions.js";
import { printable } from "../../reporters/safe-text.js";
import { MCP_RULES, type McpFinding, type McpScan, type McpSeverity } from "./schema.js";

/**
 * A server that was not inspected gets a result too. Most viewers show only results, so the scan would otherwise look
 * clean.
 */
const NOT_INSPECTED = "not_inspected";
const RULES: Record<string, string> = {
  ...MCP_RULES,
  [NOT_INSPECTED]: "The server's tools were not seen, so they were not checked.",
};
/** Each score lies in the range that GitHub shows under the same name. */
const LEVELS: Record<McpSeverity, { level: string; score: string }> = {
  critical: { level: "error", score: "9.5" },
  high: { level: "error", score: "8.0" },
  medium: { level: "warning", score: "5.5" },
  low: { level: "note", score: "2.0" },
};

export function renderSarif({ status, servers, findings, notes }: McpScan): string {
  const unseen = servers.flatMap(({ name, file, line, inspected, reason }): McpFinding | [] =>
    inspected
      ? []
      : { code: NOT_INSPECTED, severity: "low", message: `Not inspected: ${reason}`, server: name, file, line },
  );
  const all = [...findings, ...unseen];
  // GitHub takes a result's severity from its rule, so a code has a rule for each severity that it comes in.
  const idOf = ({ code, severity }: McpFinding): string => (code === NOT_INSPECTED ? code : `${code}/${severity}`);
  const rules = [...new Map(all.map((finding) => [idOf(finding), finding]))].map(([id, { code, severity }]) => ({
    id,
    name: code,
    shortDescription: { text: RULES[code] },
    defaultConfiguration: { level: LEVELS[severity].level },
    properties: { tags: ["security"], "security-severity": LEVELS[severity].score },
  }));
  const results = all.map((finding) => {
    const { severity, message, server, tool, file, line } = finding;
    return {
      ruleId: idOf(finding),
      level: LEVELS[severity].level,
      message: messageOf(`${showName(server)}${tool === undefined ? "" : `, tool ${showName(tool)}`}: ${message}`),
      locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line } } }],
    };
  });
  const invocation = {
    executionSuccessful: status !== "error",
    toolExecutionNotifications: notes.map((note) => ({ level: "note", message: messageOf(note) })),
  };
  const run = {
    tool: { driver: { name: "agentdiff", version: PACKAGE_VERSION, rules } },
    invocations: [invocation],
    results,
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return `${JSON.stringify(log, null, 2).split("\n").map(printable).join("\n")}\n`;
}

/** In SARIF's plain text, brackets make a link and braces a placeholder. */
function messageOf(text: string): { text: string } {
  return {
    text: printable(text)
      .replace(/[\\[\]]/g, "\\$&")
      .replace(/[{}]/g, "$&$&"),
  };
}

/** Code scanning finds a file by its path from the checkout's root, which is where a job runs. */
function uriOf(file: string): string {
  const path = relative(".", file);
  const parts = path.split(sep);
  return parts[0] === ".." || isAbsolute(path) ? pathToFileURL(file).href : parts.map(encodeURIComponent).join("/");
}
