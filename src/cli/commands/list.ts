import type { RunList } from "../../core/schemas/replay-report.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { listRuns } from "../../project/store/runs.js";
import { renderRunList } from "../../reporters/runs.js";
import { type OutputFlags, type StoreFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

const DEFAULT_LIMIT = 20;

export async function list(flags: StoreFlags & OutputFlags & { limit?: number }, io: Io): Promise<number> {
  const isJson = wantsJson("list", flags);
  const { store, warn } = workspaceOf(flags, io);
  const found = listRuns(store, flags.limit ?? DEFAULT_LIMIT, warn);
  const report: RunList = { kind: "agentdiff_run_list", schema_version: REPORT_VERSION, ...found };
  await printView(report, isJson, renderRunList, io);
  return EXIT.pass;
}
