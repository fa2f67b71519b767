import { join } from "node:path";
import { exitCodeOf } from "../../cli/deliver.js";
import type { OutputFlags } from "../../cli/flags.js";
import { type Io, tell, wantsColor } from "../../cli/io.js";
import { deliver, outputFile } from "../../cli/output.js";
import { workspaceOf } from "../../cli/workspace.js";
import { showValue } from "../../core/display.js";
import { suggestion, UserError } from "../../core/errors.js";
import { renderJson } from "../../reporters/json.js";
import type { RenderOptions } from "../../reporters/options.js";
import { renderMcpScan } from "./reporter.js";
import { renderSarif } from "./sarif.js";
import { scan } from "./scan.js";
import type { McpScan } from "./schema.js";

interface ScanFlags extends OutputFlags {
  mcpConfig: string[];
  connect?: boolean;
  skip?: string[];
  timeout?: number;
  lock?: string;
  updateLock?: boolean;
  ignore?: string[];
  failOn?: "inconclusive";
}

const RENDERERS = new Map<string, (report: McpScan, options: RenderOptions) => Iterable<string>>([
  ["terminal", (report, options) => [renderMcpScan(report, options)]],
  ["json", renderJson],
  ["sarif", (report) => [renderSarif(report)]],
]);

export async function securityScan(flags: ScanFlags, io: Io): Promise<number> {
  const { mcpConfig: files, skip = [], timeout: seconds = 30, ignore = [] } = flags;
  const format = flags.json ? "json" : (flags.format ?? "terminal").toLowerCase();
  const render = RENDERERS.get(format);
  if (!render)
    throw new UserError(
      `security scan has no format named ${showValue(format)}.${suggestion(format, [...RENDERERS.keys()])}`,
    );
  const path = flags.lock ?? join(workspaceOf({}, io).root, "agentdiff-mcp.lock.json");
  const out = outputFile(flags, [...files, path]);

  const report = await scan({
    files,
    ignore,
    lock: { path, isRequired: flags.lock !== undefined, update: flags.updateLock === true },
    connection: flags.connect ? { env: io.env, seconds, skip, stop: io.interrupts() } : undefined,
  });
  await deliver(render(report, out ? {} : { color: wantsColor(io), columns: io.stdout.columns }), out, io);
  if (out) tell(io, `${report.status.toUpperCase()}: ${report.summary} The report is in ${out}.`);
  return exitCodeOf(report, flags.failOn !== undefined);
}
