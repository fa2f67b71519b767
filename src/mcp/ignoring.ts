// Findings that the user has looked at and accepts.
import { suggestion, UserError } from "../model/errors.js";
import { MCP_RULES } from "../model/mcp.js";
import { showValue } from "../model/wording.js";
import type { Finding } from "./server.js";

/** Each pattern is `CODE`, `CODE:SERVER` or `CODE:SERVER:TOOL`. */
export function ignoring(patterns: readonly string[]): (finding: Finding) => boolean {
  const codes = Object.keys(MCP_RULES);
  for (const code of patterns.map((pattern) => pattern.split(":")[0]!))
    if (!codes.includes(code))
      throw new UserError(`--ignore: no finding has the code ${showValue(code)}.${suggestion(code, codes)}`);
  return ({ code, server, tool }) =>
    [code, `${code}:${server.name}`, `${code}:${server.name}:${tool ?? ""}`].some((one) => patterns.includes(one));
}
