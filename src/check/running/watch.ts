// Compares what a replay cannot show. It does not run a wrapped tool, for one, so it misses a change to what that reads.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { userIdOf } from "../../capture/conversation/simulator.js";
import { digestOf } from "../../core/digest.js";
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

/**
 * Gives a digest of each variable that the config sets, if the run has calls that a replay does not run. The code behind
 * those may read any of them.
 */
export function watchedVariables({ exchanges }: Cassette, { agent, settings }: Scenario): Digests | undefined {
  if (!exchanges.some(({ kind }) => kind === "wrapped" || kind === "mcp")) return undefined;
  const variables = Object.entries({ ...("service" in agent && agent.service.env), ...settings.env });
  return Object.fromEntries(variables.map(([name, value]) => [name, digestOf(String(value), 8)]));
}

/** Lists the changes that a replay cannot show: in watched files and variables, and in the simulated user's task. */
export function changesOutsideReplay(cassette: Cassette, scenario: Scenario): Cause[] {
  const { watched, watched_variables, user_id } = cassette;
  const isSameUser = user_id === (scenario.user && userIdOf(scenario.user));
  const user = {
    kind: "simulated_user",
    subject: "the simulated user's instructions or max_turns changed",
    path: "user",
  };
  return [
    ...changedAmong("file", watched, watchedFiles(scenario)),
    ...changedAmong("variable", watched_variables, watched_variables && watchedVariables(cassette, scenario)),
    ...(isSameUser ? [] : [user]),
  ];
}

function changedAmong(noun: "file" | "variable", before: Digests = {}, after: Digests | undefined): Cause[] {
  const names = after ? Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]) : [];
  return names.map((name) => {
    const change = !before[name] ? "is new, or newly watched" : after![name] ? "changed" : "is gone";
    return { kind: `watched_${noun}`, subject: `the watched ${noun} ${name} ${change}`, path: name };
  });
}
