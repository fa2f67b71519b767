import { groupBy } from "../core/collections.js";
import { counted, showNumber } from "../core/display.js";
import type { PruneReport } from "../core/schemas/prune-report.js";
import { printable } from "./safe-text.js";

const NOUNS = { run: "run", judge_answer: "judge's answer", shard: "shard", leftover: "leftover file" };

export function renderPruning({
  dry_run,
  store,
  files,
  freed_bytes,
  runs_left,
  older_than_days,
  keep,
}: PruneReport): string {
  const what = [...groupBy(files, ({ type }) => type)].map(([type, some]) => counted(some.length, NOUNS[type]));
  const size = freed_bytes < 1e6 ? `${showNumber(freed_bytes / 1e3, 1)} kB` : `${showNumber(freed_bytes / 1e6, 1)} MB`;
  const done = files.length
    ? `${dry_run ? "Would free" : "Freed"} ${size} in ${printable(store)}: ${what.join(", ")}.`
    : `There is nothing to prune in ${printable(store)}.`;
  const rule = `A run goes once it is over ${counted(older_than_days, "day")} old (--older-than), unless it is among its scenario's newest ${keep} (--keep).`;
  return `${done}\nIt keeps ${counted(runs_left, "run")}. ${rule}\n`;
}
