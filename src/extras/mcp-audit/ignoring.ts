// Handles `--ignore`, which leaves out findings that the user has reviewed and accepts.

import { showValue } from "../../core/display.js";
import { suggestion, UserError } from "../../core/errors.js";
import { ToolNames } from "../../core/patterns.js";
import { MCP_RULES } from "./schema.js";
import type { Finding } from "./server.js";

/** Each pattern is `CODE`, `CODE:SERVER` or `CODE:SERVER:TOOL`, where the tool may be a glob. */
export function ignoreFilterOf(patterns: readonly string[]): (finding: Finding) => boolean {
  const codes = Object.keys(MCP_RULES);
  for (const code of patterns.map((pattern) => pattern.split(":")[0]!))
    if (!codes.includes(code))
      throw new UserError(`--ignore: no finding has the code ${showValue(code)}.${suggestion(code, codes)}`);
  return ({ code, server, tool }) => {
    const ofServer = `${code}:${server.name}`;
    const tools = patterns.flatMap((one) => (one.startsWith(`${ofServer}:`) ? one.slice(ofServer.length + 1) : []));
    return patterns.includes(code) || patterns.includes(ofServer) || new ToolNames(tools).has(tool ?? "");
  };
}
