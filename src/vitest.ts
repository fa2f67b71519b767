// This is `agentdiff/vitest`. Importing it adds the `toMatchTrajectory` matcher to Vitest, and gives each test that
// uses it a cassette.
import { join } from "node:path";
import { assert, expect, onTestFinished } from "vitest";
import { type AssertionName, assertionFailure } from "./check/assertions/assertions.js";
import { subjectOf } from "./check/assertions/subject.js";
import { trajectoryMismatch } from "./check/assertions/trajectory.js";
import { folderOf, LONGEST_NAME_BYTES } from "./check/in-tests/files.js";
import { recordTestsOfFile, updateOf } from "./check/in-tests/vitest/test-file.js";
import { UserError, type Warn } from "./core/errors.js";
import type { Settings } from "./core/schemas/settings.js";
import { envelopeNameFor } from "./project/store/folders.js";

/**
 * This is `void`, written so that the built declarations keep their import of Vitest. Without that import, the matcher
 * would be typed only if the user imported Vitest first.
 */
type VitestVoid = ReturnType<typeof onTestFinished>;

declare module "vitest" {
  // biome-ignore lint/suspicious/noExplicitAny: it must repeat Vitest's own declaration.
  interface Assertion<T = any> {
    /** Compares a trace of any known format, or a list of them, with this test's baseline. */
    toMatchTrajectory(settings?: Settings): VitestVoid;
  }
}

/** Each method throws unless it holds for the trace, or for every trace of a list. */
export interface TraceExpectation {
  succeeded(): this;
  /** If `args` is given, some call of the tool must have those arguments. It may have others too. */
  calledTool(name: string, args?: Record<string, unknown>): this;
  neverCalled(name: string): this;
  outputContains(text: string): this;
  costBelow(dollars: number): this;
  latencyBelow(milliseconds: number): this;
}

const warn: Warn = (message) => process.emitWarning(message, "AgentdiffWarning");
const noteUse = recordTestsOfFile(warn);

export function expectTrace(trace: unknown, settings: Settings = {}): TraceExpectation {
  noteUse();
  const subject = subjectOf(trace, settings, process.env, warn);
  const assertHolds = (name: AssertionName, argument?: unknown): TraceExpectation => {
    const failure = assertionFailure(subject.runs, name, argument, subject.settings);
    assert(failure === undefined, failure);
    return chain;
  };
  const chain: TraceExpectation = {
    succeeded: () => assertHolds("succeeded"),
    calledTool: (tool, args) =>
      assertHolds("meets", { tool_calls: [{ tool, params_contain: requirePlainValues(args) }] }),
    neverCalled: (tool) => assertHolds("meets", { forbidden_tools: [tool] }),
    outputContains: (text) => assertHolds("meets", { output_contains: [text] }),
    costBelow: (dollars) => assertHolds("costBelow", dollars),
    latencyBelow: (milliseconds) => assertHolds("latencyBelow", milliseconds),
  };
  return chain;
}

/** Rejects `undefined` and asymmetric matchers such as `expect.any(Number)`, which cannot be compared as JSON. */
function requirePlainValues(args: object | undefined): object | undefined {
  JSON.stringify(args, (key, value) => {
    if (value?.asymmetricMatch || (key && value === undefined))
      throw new UserError(`calledTool takes plain values, and ${key} is none. Leave it out to accept any.`);
    return typeof value === "bigint" ? null : value;
  });
  return args;
}

/**
 * Maps each baseline to the test that owns it, and to the number of matches that the test has made. The keys are in
 * lower case, since some file systems ignore case.
 */
const baselineUses = new Map<string, { test: string | undefined; count: number }>();

expect.extend({
  toMatchTrajectory(received: unknown, settings: Settings = {}) {
    if (this.isNot) throw new UserError("toMatchTrajectory cannot be used with .not.");
    const { testPath, currentTestName: title, task } = this;
    if (!testPath || !title) throw new UserError("toMatchTrajectory must be used within a test.");
    if (Buffer.byteLength(envelopeNameFor(title)) > LONGEST_NAME_BYTES)
      throw new UserError("The test's name is too long to name its baseline. Shorten it.");
    noteUse();
    const folder = folderOf(testPath);
    const key = join(folder, title).toLowerCase();
    const use = baselineUses.get(key) ?? { test: task?.id, count: 0 };
    if (use.test !== task?.id) throw new UserError("Another test has this name, and so this baseline. Rename one.");
    baselineUses.set(key, use);
    // The count is reset when the test ends, so that a retry starts from the test's first baseline again.
    if (!use.count++) (task?.context.onTestFinished ?? onTestFinished)(() => void Object.assign(use, { count: 0 }));

    const path = join(folder, envelopeNameFor(use.count > 1 ? `${title} #${use.count}` : title));
    const update = updateOf(this.snapshotState);
    const mismatch = trajectoryMismatch(subjectOf(received, settings, process.env, warn), path, update, "-u");
    return { pass: mismatch === undefined, message: () => mismatch ?? "" };
  },
});
