// Compares the files that a scenario watches. A replay does not run a wrapped tool, so it misses a change to its code.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { userIdOf } from "../../capture/conversation/simulator.js";
import { showValue } from "../../core/display.js";
import { fileError, UserError } from "../../core/errors.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { Scenario } from "../../project/config/project.js";

/** These files change without anyone editing the project. */
const GENERATED_FILES = ["**/__pycache__/**", "**/node_modules/**"];

type Digests = Record<string, string>;

export function watchedFiles({ settings: { watch = [] }, root: cwd }: Scenario): Digests | undefined {
  if (!watch.length) return undefined;
  const ignore = [...GENERATED_FILES, ...watch.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1))];
  const files = watch.flatMap((glob) => {
    const found = glob.startsWith("!") ? [] : globSync(glob, { cwd, ignore });
    if (found.length || glob.startsWith("!")) return found;
    throw new UserError(`watch has ${showValue(glob)}, which matches no file. Check the path.`);
  });
  return Object.fromEntries(files.sort().map((file) => [file, fileDigestOf(resolve(cwd, file))]));
}

/** Line ends do not count, since git may convert them in a checkout. */
function fileDigestOf(path: string): string {
  try {
    const content = readFileSync(path, "latin1").replaceAll("\r\n", "\n");
    return createHash("sha256").update(content, "latin1").digest("hex").slice(0, 16);
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Lists the changes that a replay cannot show: in a watched file, and in what the simulated user is told to do. */
export function changesOutsideReplay({ watched, user_id }: Cassette, scenario: Scenario): Cause[] {
  const isSameUser = user_id === (scenario.user && userIdOf(scenario.user));
  const user = {
    kind: "simulated_user",
    subject: "the simulated user's instructions or max_turns changed",
    path: "user",
  };
  return [...changedFiles(watched, watchedFiles(scenario)), ...(isSameUser ? [] : [user])];
}

function changedFiles(before: Digests = {}, after: Digests | undefined): Cause[] {
  const files = after ? Object.keys({ ...before, ...after }).filter((file) => before[file] !== after[file]) : [];
  return files.map((file) => {
    const change = !before[file] ? "is new, or newly watched" : after![file] ? "changed" : "is gone";
    return { kind: "watched_file", subject: `the watched file ${file} ${change}`, path: file };
  });
}
