import type { PruneReport } from "../../core/schemas/prune-report.js";
import { sum } from "../../core/statistics/summary.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { prunableIn, removePrunable } from "../../project/store/prune.js";
import { renderPruning } from "../../reporters/prune.js";
import { type OutputFlags, type StoreFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

/** The default matches the age at which a baseline is called stale. */
const DEFAULT_DAYS = 30;
/** The commands that analyse a store read this many runs of each scenario. */
const DEFAULT_KEEP = 20;

interface PruneFlags extends StoreFlags, OutputFlags {
  olderThan?: number;
  keep?: number;
  dryRun?: boolean;
}

export async function prune(flags: PruneFlags, io: Io): Promise<number> {
  const isJson = wantsJson("prune", flags);
  const { olderThan: days = DEFAULT_DAYS, keep = DEFAULT_KEEP, dryRun = false } = flags;
  const { store, warn } = workspaceOf(flags, io);
  const { files, runs } = prunableIn(store, { days, keep }, warn);
  if (!dryRun) for (const file of files) removePrunable(file);
  const report: PruneReport = {
    kind: "agentdiff_prune",
    schema_version: REPORT_VERSION,
    dry_run: dryRun,
    store,
    older_than_days: days,
    keep,
    freed_bytes: sum(files.map(({ bytes }) => bytes)),
    runs_left: runs - files.filter(({ type }) => type === "run").length,
    files,
  };
  await printView(report, isJson, renderPruning, io);
  return EXIT.pass;
}
