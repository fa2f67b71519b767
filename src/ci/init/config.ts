// Writes the text of the agentdiff.toml that `init` generates, and reads the sample agent's files.

import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { stringify } from "smol-toml";
import { pythonProgram } from "../../capture/drivers/python.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { packageFile } from "../../project/store/package.js";
import type { Framework } from "./detect.js";

export const EXAMPLE_FOLDER = "agentdiff-example";

export interface ConfigPlan {
  scenario: string;
  runs: number | undefined;
  adapter: string | undefined;
  command: CommandLine | undefined;
  framework: Framework;
  example: boolean;
}

/** The config sets no limit, because the gate learns what is normal from the baseline. */
export function configText({ scenario, runs, adapter, command, framework, example }: ConfigPlan): string {
  const lines = [
    "# The gate learns what is normal from the recorded runs, so no limit is set here.",
    "# agentdiff.toml.example, in the package, shows every key.",
    "",
    ...(adapter ? [stringify({ adapter: { name: adapter } }).trim(), ""] : []),
    stringify({ scenario: { [scenario]: {} } }).trim(),
    ...(example ? exampleLines() : agentLines(command, framework)),
    ...(runs ? [`sample_runs = ${runs}`] : []),
    "",
    "# Any change in how these tools are called blocks, even if one run shows it.",
    "# [invariants]",
    '# critical_tools = ["refund"]',
  ];
  return `${lines.join("\n")}\n`;
}

function agentLines(command: CommandLine | undefined, { advice, env }: Framework): string[] {
  const lines = [
    stringify({ command: command ?? `${pythonProgram()} agent.py` }).trim(),
    ...(env ? [inlineTable("env", env)] : []),
  ];
  return [
    ...(advice ? [`# ${advice}`] : []),
    ...(command ? lines : lines.map((line) => `# ${line}`)),
    "# The task, which the agent gets in AGENTDIFF_INPUT, and what every run must do.",
    '# input = "Refund order O-7781."',
    '# expected = { output_contains = "refunded" }',
  ];
}

function exampleLines(): string[] {
  // The port is below the range that systems hand out to outgoing connections.
  const port = randomInt(20_000, 32_000);
  return [
    `command = ["node", "${EXAMPLE_FOLDER}/agent.mjs"]`,
    'input = "Refund order O-7781."',
    'expected = { output_contains = "refunded" }',
    "# The sample brings a stand-in model. Without this line it calls OpenAI.",
    inlineTable("env", { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`, SAMPLE_MODEL_PORT: String(port) }),
  ];
}

function inlineTable(key: string, table: Record<string, string>): string {
  return `${key} = { ${stringify(table).trim().split("\n").join(", ")} }`;
}

/** Returns each of the sample agent's files as its path in the project and its text. */
export function exampleFiles(): [string, string][] {
  return ["agent.mjs", "model.mjs", "prompt.txt"].map((name) => [
    `${EXAMPLE_FOLDER}/${name}`,
    readFileSync(packageFile("examples", "starter", name), "utf8"),
  ]);
}
