import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { agentdiff } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";

const STAND_IN = resolve("test/extras/mcp-audit/stand-in.mjs");

export const tool = (name, description = "Does its job.", properties = {}, more = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
  ...more,
});

/** Returns an entry that starts the stand-in server, which acts as `script` says. */
export const standIn = (script, more = {}) => ({
  command: process.execPath,
  args: [STAND_IN, JSON.stringify(script)],
  ...more,
});

export const writeConfig = (mcpServers, file = "mcp.json") =>
  writeFileSync(file, JSON.stringify({ mcpServers }, null, 2));

export const scan = (flags = "", env = {}) => agentdiff(`security scan --mcp-config mcp.json ${flags}`.trim(), env);

/**
 * Scans these servers, and returns the JSON report with the exit code and all that was printed. Call it once per test,
 * since it makes a folder.
 */
export async function reportOn(servers, flags = "", env = {}) {
  inFolder();
  writeConfig(servers);
  const { code, stdout, stderr, json } = await scan(`--json ${flags}`, env);
  return { ...json(), code, printed: stdout + stderr };
}

export const brief = ({ findings }) =>
  findings.map(({ severity, code, server, tool }) => [severity, code, server, tool].join(" ").trim());
