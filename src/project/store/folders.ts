import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../core/collections.js";
import { listed, showName } from "../../core/display.js";
import { fileError, type Warn } from "../../core/errors.js";

const TRACE_ENDING = /(?:\.envelope|\.otlp)?\.(?:json|jsonl|ndjson|traj|pb|binpb)(?:\.gz)?$/i;
const NOT_A_TRACE = /^\.|\.(?:md|txt|toml|tmp|cassette\.json)$|^(?:thumbs\.db|desktop\.ini)$/i;

export function kindOf(path: string): "folder" | "file" | "other" | "missing" {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "missing";
    return stats.isDirectory() ? "folder" : stats.isFile() ? "file" : "other";
  } catch (error) {
    throw fileError(path, error);
  }
}

export function isTraceName(path: string): boolean {
  return TRACE_ENDING.test(path);
}

/**
 * Matches what must be escaped in a file name: characters that some file system forbids, a leading dot, and a `%` that
 * looks like an escape.
 */
const UNSAFE = /[/\\:*?"<>|\n\r\t]|^\.|%(?=[\dA-F]{2})/g;

export function fileStemFor(name: string): string {
  return name.replace(UNSAFE, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
}

export function envelopeNameFor(scenario: string): string {
  return `${fileStemFor(scenario)}.envelope.json`;
}

/** Returns `refund` for `baselines/refund.envelope.json`. */
export function scenarioNameOf(path: string): string {
  const stem = basename(path).replace(TRACE_ENDING, "").normalize();
  return stem.replace(/%([0-7][\dA-F])/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Whether a file is where the commands that take a scenario's name look for its baseline. */
export function isDefaultBaselinePath(path: string): boolean {
  return basename(dirname(resolve(path))) === "baselines" && path.endsWith(".envelope.json");
}

export function cassettePathOf(baseline: string): string {
  return `${baseline.replace(TRACE_ENDING, "")}.cassette.json`;
}

/** Groups the trace files in a folder by scenario name. The caller must refuse a name that has more than one file. */
export function scenarioFiles(folder: string, warn: Warn): Map<string, string[]> {
  let names: string[];
  try {
    names = readdirSync(folder)
      .filter((name) => !NOT_A_TRACE.test(name))
      .sort();
  } catch (error) {
    throw fileError(folder, error);
  }
  const others = names.filter((name) => !TRACE_ENDING.test(name));
  if (others.length)
    warn(
      `${folder}: only .json, .jsonl and .pb files, gzipped or not, directly in it are read, so not ${listed(others.map(showName))}.`,
    );
  return groupBy(
    names.filter(isTraceName).map((name) => join(folder, name)),
    scenarioNameOf,
  );
}
