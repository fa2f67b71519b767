import { join } from "node:path";
import { stampOf } from "../../adapters/stamp.js";
import { ensure } from "../../core/collections.js";
import { UserError } from "../../core/errors.js";
import { withHiddenFolders } from "../../core/folders/folders.js";
import { stringifyJson } from "../../core/json.js";
import { MAX_FILE_BYTES } from "../../core/limits.js";
import { ENVELOPE_KIND, type Mode } from "../../core/schemas/envelope.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { mean, standardDeviation } from "../../core/statistics/summary.js";
import { ENVELOPE_VERSION, PACKAGE_VERSION } from "../../core/versions.js";
import { envelopeNameFor } from "./folders.js";
import { writeWhole, writeWholeSync } from "./write.js";

export interface Baseline {
  scenario: string;
  mode: Mode;
  runs: readonly AgentTrace[];
  /** The stamp of the file that this baseline replaces, taken when the command read that file. */
  stamp: string | undefined;
}

export function defaultBaselinePath(root: string, scenario: string): string {
  return join(root, "baselines", envelopeNameFor(scenario));
}

/** Writes an envelope with one step on each line, so that a change to a baseline reviews well. */
export function writeEnvelope(path: string, baseline: Baseline, writeCompanion?: () => void): void {
  writeWholeSync(path, withinSizeLimit(path, envelopePieces(baseline)), () => {
    refuseIfReplaced(path, baseline.stamp);
    writeCompanion?.();
  });
}

function envelopePieces({ scenario, mode, runs }: Baseline): string[] {
  const header = {
    schema_version: ENVELOPE_VERSION,
    kind: ENVELOPE_KIND,
    scenario,
    mode,
    recorded_at: new Date().toISOString(),
    generator_version: PACKAGE_VERSION,
    envelope: bandsOf(runs),
  };
  const body = runs.flatMap((run, i) => [i ? ",\n    " : "\n    ", ...tracePieces(withHiddenFolders(run))]);
  return [`${stringifyJson(header, 2).slice(0, -2)},\n  "runs": [`, ...body, "\n  ]\n}\n"];
}

export function writeTrace(path: string, run: AgentTrace, stamp: string | undefined): void {
  writeWholeSync(path, withinSizeLimit(path, [...tracePieces(withHiddenFolders(run)), "\n"]), () =>
    refuseIfReplaced(path, stamp),
  );
}

export async function writeWithinSizeLimit(path: string, pieces: string[]): Promise<void> {
  await writeWhole(path, withinSizeLimit(path, pieces));
}

/**
 * Throws if the pieces are too large for agentdiff to read back, so that they never replace a file that it can read.
 */
export function withinSizeLimit(path: string, pieces: string[]): string[] {
  if (pieces.reduce((bytes, piece) => bytes + Buffer.byteLength(piece), 0) <= MAX_FILE_BYTES) return pieces;
  throw new UserError(
    `${path}: it would be larger than ${MAX_FILE_BYTES / 1e6} MB, which is the limit. Keep fewer or shorter runs.`,
  );
}

/**
 * Throws if the file has changed since `stamp` was taken, because writing it now would undo another command's update.
 */
export function refuseIfReplaced(path: string, stamp: string | undefined): void {
  if (stamp === undefined || stamp === stampOf(path)) return;
  throw new UserError(
    `${path}: something else changed it while this command ran, and that change stays. Run it again.`,
  );
}

export function tracePieces({ steps, ...rest }: AgentTrace): string[] {
  const lines = steps.map((step, i) => `${i ? "," : ""}\n      ${stringifyJson(step)}`);
  return [`${stringifyJson(rest).slice(0, -1)},"steps":[`, ...lines, "\n    ]}"];
}

/**
 * Computes the envelope format's mean and deviation of each measure, for other programs to read. In that format, 0
 * stands for unknown.
 */
function bandsOf(runs: readonly AgentTrace[]): Record<string, { mean: number; std_dev: number }> {
  const counts = new Map<string, number[]>();
  runs.forEach(({ steps }, r) => {
    for (const { name } of steps) ensure(counts, `tool:${name}`, () => runs.map(() => 0))[r]!++;
  });
  const series: [string, number[]][] = [
    ["step_count", runs.map((run) => run.steps.length)],
    ["total_tokens", runs.flatMap((run) => run.total_tokens?.total_tokens ?? [])],
    ["estimated_cost_usd", runs.flatMap((run) => run.total_tokens?.estimated_cost_usd ?? [])],
    ["latency_ms", runs.flatMap((run) => run.total_latency_ms ?? [])],
    ...[...counts].sort(([a], [b]) => (a < b ? -1 : 1)),
  ];
  return Object.fromEntries(
    series.map(([key, values]) => [key, { mean: mean(values) || 0, std_dev: standardDeviation(values) }]),
  );
}
