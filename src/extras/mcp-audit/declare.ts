import { Option } from "commander";
import type { Declare } from "../../cli/declarations/declare.js";
import { addFormatFlag, addOutFlag, numberFlag } from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";
import { MAX_TIMEOUT_SECONDS } from "../../core/limits.js";

/** Collects a repeated flag. `listFlag` would split at commas, which a path or a name may have. */
const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export const declare: Declare = (program, io, finish) => {
  const scan = addCommand(program, "security", "setUp", 3)
    .description("audit your MCP set-up")
    .command("scan")
    .description("check MCP servers for injection, shadowing, exfiltration, rug pulls and weak settings")
    .requiredOption("--mcp-config <file>", "a client's MCP config; may be repeated", repeated)
    .option("--connect", "start or contact its servers, to list their tools; no tool is called")
    .option("--skip <server>", "do not connect to this one; may be repeated", repeated)
    .option("--timeout <seconds>", "for each server (default: 30)", numberFlag(0.001, MAX_TIMEOUT_SECONDS))
    .option("--lock <file>", "the reviewed tool definitions (default: agentdiff-mcp.lock.json)")
    .option("--update-lock", "accept the tools as they are now, and write the lock")
    .addOption(new Option("--fail-on <status>", "exit 1 if a server was not inspected").choices(["inconclusive"]))
    .option("--ignore <finding>", "leave out CODE, CODE:SERVER or CODE:SERVER:TOOL; may be repeated", repeated);
  addOutFlag(addFormatFlag(scan, "terminal (default), json or sarif"), "write the report there").action(async (flags) =>
    finish(await (await import("./command.js")).securityScan(flags, io)),
  );
};
