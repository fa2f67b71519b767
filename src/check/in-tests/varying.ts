// Decides which ids of a test's run may differ in its replays. A test runs once, so there are no other runs of the same
// code to compare it with. Its earlier cassette may differ by an edit, which must not be learned as something that varies.
import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { globSync } from "tinyglobby";
import { learnVolatile } from "../../capture/replay/volatile.js";
import type { Capture } from "../../capture/result/capture.js";
import { finishedCassette } from "../../capture/result/finished-cassette.js";
import { ensure } from "../../core/collections.js";
import type { Environment } from "../../core/environment.js";
import { stringifyJson } from "../../core/json.js";
import type { Cassette, Exchange } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";

/** Versions 3 and 5 are left out, since they are digests of a name. */
const FRESH_UUID = /(?<![\da-f])[\da-f]{8}(-?)[\da-f]{4}\1[1467][\da-f]{3}\1[89ab][\da-f]{3}\1[\da-f]{12}(?![\da-f])/g;
const RANDOM_PART = /(?=[a-z]*\d)[a-z\d]{8}/i;
const NOT_THE_PROJECT = ["**/node_modules", "**/site-packages", "**/__pycache__", "**/__trajectories__"];
const LARGEST_FILE_BYTES = 5_000_000;

export function cassetteToKeep(
  capture: Capture,
  earlier: Cassette | undefined,
  settings: Settings,
  env: Environment,
): Cassette {
  const { cassette, period } = capture;
  const siblings = earlier && !earlier.hashed_prompts ? [earlier] : [];
  return finishedCassette(capture, siblings, settings, (learned) => {
    const uuids = [...learnVolatile(cassette, period, [withOtherUuids(cassette)]).volatile];
    const found = [...uuids.filter(([, kind]) => kind === "id"), ...learned];
    const mayVary = found.filter(([token, kind]) => kind !== "id" || RANDOM_PART.test(token));
    const doubted = mayVary.flatMap(([token, kind]) => (kind === "id" || kind === "timestamp" ? token : []));
    const fixed = writtenDown(doubted, cassette.cwd, env, period.start);
    return new Map(mayVary.filter(([token]) => !fixed.has(token)).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** Gives the requests as they would be in a run that drew other UUIDs. */
function withOtherUuids(cassette: Cassette): Cassette {
  const drawn = new Map<string, string>();
  const redraw = (uuid: string, dash: string): string => ensure(drawn, uuid, () => randomUUID().replaceAll("-", dash));
  const exchanges = cassette.exchanges.map(({ kind, request }) => ({
    kind,
    request: JSON.parse(stringifyJson(request).replace(FRESH_UUID, redraw)),
    response: { status: 0, headers: {}, body: "" },
  }));
  return { ...cassette, exchanges: exchanges as Exchange[] };
}

/** Finds the tokens that stand in a variable, or in a file of the project that is older than the run. */
function writtenDown(tokens: readonly string[], cwd: string, env: Environment, start: number): Set<string> {
  const fixed = new Set<string>();
  const search = (text: string | Buffer): void => {
    for (const token of tokens) if (text.includes(token)) fixed.add(token);
  };
  search(Object.values(env).join("\n"));
  const options = { cwd, absolute: true, ignore: NOT_THE_PROJECT, followSymbolicLinks: false };
  for (const path of tokens.length ? globSync("**", options) : []) {
    try {
      const { size, mtimeMs } = statSync(path);
      // A file's time comes from a coarser clock than ours, and may lag by some milliseconds.
      if (size <= LARGEST_FILE_BYTES && mtimeMs < start - 20) search(readFileSync(path));
    } catch {
      // Another test may have removed the file, and the agent cannot have read one that we cannot.
    }
  }
  return fixed;
}
