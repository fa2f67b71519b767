// Builds the scan's report and its verdict from the findings.
import { listOf, objectOf } from "../../adapters/fields.js";
import { counted } from "../../core/display.js";
import { REPORT_VERSION } from "../../core/versions.js";
import type { Inspection } from "./inspect.js";
import { MCP_SEVERITIES, type McpFinding, type McpScan } from "./schema.js";
import { type Finding, toolsOf } from "./server.js";
import { escapeInvisible } from "./text.js";

export function scanReport(inspections: readonly Inspection[], found: readonly Finding[], notes: string[]): McpScan {
  const rank = ({ severity }: McpFinding): number => MCP_SEVERITIES.indexOf(severity);
  const findings = found.map(reportedFinding).sort((a, b) => rank(a) - rank(b));
  const servers = inspections.map(({ server, reason }) => ({
    name: escapeInvisible(server.name),
    file: server.file,
    line: server.lineOf(),
    inspected: !reason,
    reason: reason && escapeInvisible(reason),
    tool_count: reason ? undefined : toolsOf(server).length,
  }));
  const status = statusOf(inspections, findings);
  return {
    kind: "agentdiff_mcp_scan",
    schema_version: REPORT_VERSION,
    status,
    passed: status === "pass" || status === "inconclusive",
    summary: summaryOf(servers, findings),
    servers,
    findings,
    notes,
  };
}

function reportedFinding({ code, severity, message, server, tool, path }: Finding): McpFinding {
  const index = listOf(server.entry.tools).findIndex((one) => tool !== undefined && objectOf(one).name === tool);
  return {
    code,
    severity,
    message: escapeInvisible(message),
    server: escapeInvisible(server.name),
    tool: tool && escapeInvisible(tool),
    file: server.file,
    line: server.lineOf(path ?? (index === -1 ? [] : ["tools", index])),
  };
}

function statusOf(inspections: readonly Inspection[], findings: readonly McpFinding[]): McpScan["status"] {
  if (findings.some(({ severity }) => severity === "critical" || severity === "high")) return "fail";
  if (inspections.some(({ hasFailed }) => hasFailed)) return "error";
  return inspections.some(({ reason }) => reason) ? "inconclusive" : "pass";
}

function summaryOf(servers: McpScan["servers"], findings: readonly McpFinding[]): string {
  const tally = MCP_SEVERITIES.flatMap((level) => {
    const count = findings.filter(({ severity }) => severity === level).length;
    return count ? `${count} ${level}` : [];
  });
  const unseen = servers.filter(({ inspected }) => !inspected).length;
  const tools = counted(
    servers.reduce((sum, { tool_count = 0 }) => sum + tool_count, 0),
    "tool",
  );
  const all = counted(servers.length, "server");
  const coverage = unseen ? `${unseen} of ${all} not inspected; ${tools} seen.` : `${all} inspected, with ${tools}.`;
  return `${findings.length ? `${counted(findings.length, "finding")} (${tally.join(", ")})` : "No findings"}. ${coverage}`;
}
