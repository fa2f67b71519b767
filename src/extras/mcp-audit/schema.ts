// Defines what `security scan` reads from servers, keeps in its lock, and reports.
import * as z from "zod";

/** This maps each finding code to its meaning. */
export const MCP_RULES = {
  prompt_injection: "Text that a server gives the model carries orders, or hides something from the reader.",
  tool_shadowing: "A tool takes, imitates or steers the name of another.",
  dangerous_combination: "One tool reads private data, and another can send it out.",
  permission_escalation: "A tool or a server can do more than it says, or than it needs to.",
  rug_pull: "A server's tools or instructions differ from those in the lock.",
  unlocked_server: "The lock does not have this server.",
  credential_exposure: "A secret is written out in the config.",
  insecure_transport: "Traffic to a server can be read or changed on its way.",
  unpinned_code: "The server's code is fetched at its start, with no fixed version.",
  broad_access: "A server is given a whole disk, a home folder or a folder of keys.",
  auto_approval: "Tools run without the user being asked.",
} as const;
export type McpCode = keyof typeof MCP_RULES;

/** The worst severity comes first. */
export const MCP_SEVERITIES = ["critical", "high", "medium", "low"] as const;
export type McpSeverity = (typeof MCP_SEVERITIES)[number];

/** Unknown fields are kept, since a client may show the model any of them. */
export const mcpToolSchema = z.looseObject({ name: z.string().min(1) });

const place = { file: z.string(), line: z.int().describe("Counted from 1.") };

export const mcpScanSchema = z.object({
  kind: z.literal("agentdiff_mcp_scan"),
  schema_version: z.string(),
  status: z.enum(["pass", "inconclusive", "fail", "error"]),
  passed: z.boolean(),
  summary: z.string(),
  servers: z.array(
    z.object({
      name: z.string(),
      ...place,
      inspected: z.boolean().describe("Whether its tools were seen. Its config is checked either way."),
      reason: z.string().optional().describe("Why they were not."),
      tool_count: z.int().optional(),
    }),
  ),
  findings: z.array(
    z.object({
      code: z.string(),
      severity: z.enum(MCP_SEVERITIES),
      message: z.string(),
      server: z.string(),
      tool: z.string().optional(),
      ...place,
    }),
  ),
  notes: z.array(z.string()),
});
export type McpScan = z.infer<typeof mcpScanSchema>;
export type McpFinding = McpScan["findings"][number];

export const mcpLockSchema = z.object({
  kind: z.literal("agentdiff_mcp_lock"),
  schema_version: z.string(),
  servers: z.array(
    z.object({
      name: z.string(),
      file: z.string().describe("Its config, from the lock's folder."),
      project: z.string().optional(),
      instructions: z.string().optional(),
      tools: z.array(mcpToolSchema),
    }),
  ),
});
