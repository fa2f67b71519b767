// This module runs the MCP scan, and turns its report into problems with a file and a line.
import { resolve } from "node:path";
import { showName } from "../../../../src/core/display.js";
import type { McpScan } from "../../../../src/extras/mcp-audit/schema.js";
import { type ExecuteOptions, executeForJson } from "./cli.js";
import type { CliCommand } from "./locate.js";

interface Place {
  file: string;
  /** Lines are counted from 1. */
  line: number;
}

export interface Problem extends Place {
  level: "Error" | "Warning" | "Information";
  code: string;
  message: string;
}

const LEVELS = new Map<string, Problem["level"]>([
  ["medium", "Warning"],
  ["low", "Information"],
]);

/** With `connect`, the CLI starts or calls each server that the file names. */
export function scan(
  cli: CliCommand,
  folder: string,
  file: string,
  connect: boolean,
  options: ExecuteOptions = {},
): Promise<McpScan> {
  const args = ["security", "scan", `--mcp-config=${file}`, ...(connect ? ["--connect"] : [])];
  return executeForJson<McpScan>("agentdiff_mcp_scan", cli, folder, args, options);
}

/** The list is empty only if the scan passed and inspected every server. */
export function problemsOf(
  { status, summary, servers, findings }: McpScan,
  folder: string,
  scanned: string,
): Problem[] {
  const place = ({ file, line }: Place): Place => ({ file: resolve(folder, file), line });
  const found = findings.map((finding): Problem => {
    const { code, severity, server, tool, message } = finding;
    const subject = [server, tool].flatMap((name) => (name ? showName(name) : [])).join(", ");
    const level = LEVELS.get(severity) ?? "Error";
    return { ...place(finding), level, code, message: `${subject}: ${message} (${severity})` };
  });
  const unseen = servers
    .filter(({ inspected }) => !inspected)
    .map((server): Problem => {
      const message = `${showName(server.name)} was not inspected: ${server.reason ?? "its tools are unknown."}`;
      return { ...place(server), level: "Warning", code: "not_inspected", message };
    });
  const problems = [...found, ...unseen];
  const isExplained = status === "pass" || (status !== "error" && problems.length > 0);
  return isExplained ? problems : [...problems, incompleteScanProblem(scanned, summary)];
}

export function incompleteScanProblem(file: string, reason: string): Problem {
  return { file, line: 1, level: "Error", code: "scan_incomplete", message: `The scan did not finish. ${reason}` };
}
