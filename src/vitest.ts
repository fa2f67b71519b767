// `agentdiff/vitest`. Importing it adds the matcher.
import { basename, dirname, join } from "node:path";
import { assert, expect, onTestFinished } from "vitest";
import { type AssertionName, assertionFailure } from "./check/assertions/assertions.js";
import { subjectOf } from "./check/assertions/subject.js";
import { trajectoryMismatch, type Update } from "./check/assertions/trajectory.js";
import { UserError, type Warn } from "./core/errors.js";
import type { Settings } from "./core/schemas/settings.js";
import { envelopeNameFor } from "./project/store/folders.js";

/** `void`, by a way that keeps Vitest imported in our declarations. Without that, the order of imports would matter. */
type Nothing = ReturnType<typeof onTestFinished>;

declare module "vitest" {
  // biome-ignore lint/suspicious/noExplicitAny: it must repeat Vitest's own declaration.
  interface Assertion<T = any> {
    /** Judges a trace of any known format, or a list of them, against this test's baseline. */
    toMatchTrajectory(settings?: Settings): Nothing;
  }
}

/** Each method throws unless it holds for the trace, or for every one of a list. */
export interface TraceExpectation {
  succeeded(): this;
  /** With `args`, some call must have those arguments among its own. */
  calledTool(name: string, args?: Record<string, unknown>): this;
  neverCalled(name: string): this;
  outputContains(text: string): this;
  costBelow(dollars: number): this;
  latencyBelow(milliseconds: number): this;
}

/** File systems allow 255 bytes, and an atomic write adds to the name. */
const LONGEST_NAME_BYTES = 200;

const warn: Warn = (message) => process.emitWarning(message, "AgentdiffWarning");

export function expectTrace(trace: unknown, settings: Settings = {}): TraceExpectation {
  const subject = subjectOf(trace, settings, process.env, warn);
  const holds = (name: AssertionName, argument?: unknown): TraceExpectation => {
    const shortfall = assertionFailure(subject.runs, name, argument, subject.settings);
    assert(shortfall === undefined, shortfall);
    return chain;
  };
  const chain: TraceExpectation = {
    succeeded: () => holds("succeeded"),
    calledTool: (tool, args) => holds("meets", { tool_calls: [{ tool, params_contain: plainValues(args) }] }),
    neverCalled: (tool) => holds("meets", { forbidden_tools: [tool] }),
    outputContains: (text) => holds("meets", { output_contains: [text] }),
    costBelow: (dollars) => holds("costBelow", dollars),
    latencyBelow: (milliseconds) => holds("latencyBelow", milliseconds),
  };
  return chain;
}

function plainValues(args: object | undefined): object | undefined {
  JSON.stringify(args, (key, value) => {
    if (value?.asymmetricMatch || (key && value === undefined))
      throw new UserError(`calledTool takes plain values, and ${key} is none. Leave it out to accept any.`);
    return typeof value === "bigint" ? null : value;
  });
  return args;
}

/** By baseline, in lower case as some file systems see it: the test that has it, and how often that has matched. */
const uses = new Map<string, { test: string | undefined; count: number }>();

expect.extend({
  toMatchTrajectory(received: unknown, settings: Settings = {}) {
    if (this.isNot) throw new UserError("toMatchTrajectory cannot be used with .not.");
    const { testPath, currentTestName: title, task } = this;
    if (!testPath || !title) throw new UserError("toMatchTrajectory must be used within a test.");
    if (Buffer.byteLength(envelopeNameFor(title)) > LONGEST_NAME_BYTES)
      throw new UserError("The test's name is too long to name its baseline. Shorten it.");
    const folder = join(dirname(testPath), "__trajectories__", basename(testPath));
    const key = join(folder, title).toLowerCase();
    const use = uses.get(key) ?? { test: task?.id, count: 0 };
    if (use.test !== task?.id) throw new UserError("Another test has this name, and so this baseline. Rename one.");
    uses.set(key, use);
    // A retry must start from the first baseline again.
    if (!use.count++) (task?.context.onTestFinished ?? onTestFinished)(() => void Object.assign(use, { count: 0 }));

    const path = join(folder, envelopeNameFor(use.count > 1 ? `${title} #${use.count}` : title));
    const state = Object(this.snapshotState);
    const update: Update = state.snapshotUpdateState ?? state._updateSnapshot ?? "none";
    const mismatch = trajectoryMismatch(subjectOf(received, settings, process.env, warn), path, update, "-u");
    return { pass: mismatch === undefined, message: () => mismatch ?? "" };
  },
});
