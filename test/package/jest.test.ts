import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { BUILT_CLI } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const FIXTURES = resolve("fixtures");
const SANDBOX = [
  "--no-experimental-require-module",
  resolve("test/package/jest-sandbox.cjs"),
  resolve("test/install/consumer/in-jest.cjs"),
];
const node = (...args) => spawnSync(process.execPath, args, { encoding: "utf8" });

beforeEach(() => {
  cpSync(`${FIXTURES}/refund`, inFolder(), { recursive: true });
  cpSync(`${FIXTURES}/story/otel-genai.otlp.pb`, "otel-genai.otlp.pb");
});

test("the library works in a sandbox like Jest's", () => {
  const { status, stdout, stderr } = node(...SANDBOX);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toContain("ok check confirms a fault");
});

test("wrapped functions are recorded and replayed there", () => {
  const recording = node(BUILT_CLI, "record", "jest", "--runs", "1", "--", process.execPath, ...SANDBOX);
  expect(recording.status, recording.stderr).toBe(0);
  const { stdout } = node(BUILT_CLI, "convert", "baselines/jest.envelope.json");
  expect(JSON.parse(stdout).steps[0]).toMatchObject({ name: "refund", input_payload: { amount: 20 } });
  const replay = node(BUILT_CLI, "replay", "baselines/jest.envelope.json", "--", process.execPath, ...SANDBOX);
  expect(replay.status, replay.stdout + replay.stderr).toBe(0);
});
