// Writes the text of the agentdiff.toml that `init` generates, and reads the sample agent's files.

import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { stringify } from "smol-toml";
import { pythonProgram } from "../../capture/drivers/python.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { packageFile } from "../../project/store/package.js";
import type { Framework } from "./detect.js";
import { holdsConversation, serviceLines } from "./service-table.js";
import type { CasesFile } from "./survey/materials.js";
import type { Survey } from "./survey/survey.js";
import { comment, entry } from "./toml.js";

export const EXAMPLE_FOLDER = "agentdiff-example";
const SAMPLE_TURNS = ["What can you help me with?", "Give me an example of that."];

export interface ConfigPlan {
  scenario: string;
  runs: number | undefined;
  adapter: string | undefined;
  command: CommandLine | undefined;
  framework: Framework;
  example: boolean;
  found: Survey;
}

/** The config sets no limit, because the gate learns what is normal from the baseline. */
export function configText({ scenario, runs, adapter, command, framework, example, found }: ConfigPlan): string {
  const lines = [
    "# The gate learns what is normal from the recorded runs, so no limit is set here.",
    "# agentdiff.toml.example, in the package, shows every key.",
    "",
    ...(adapter ? [stringify({ adapter: { name: adapter } }).trim(), ""] : []),
    ...(found.service ? [...serviceLines(found.service, framework.env), ""] : []),
    stringify({ scenario: { [scenario]: {} } }).trim(),
    ...(example ? exampleLines() : [...agentLines(command, framework, found), ...taskLines(found)]),
    ...(runs ? [`sample_runs = ${runs}`] : []),
    "",
    "# Any change in how these tools are called blocks, even if one run shows it.",
    "# [invariants]",
    '# critical_tools = ["refund"]',
  ];
  return `${lines.join("\n")}\n`;
}

function agentLines(
  command: CommandLine | undefined,
  { advice, env }: Framework,
  { service, agent }: Survey,
): string[] {
  const lines = [
    agent ? entry("agent", agent) : stringify({ command: command ?? `${pythonProgram()} agent.py` }).trim(),
    ...(env ? [entry("env", env)] : []),
  ];
  return [
    ...(advice ? [`# ${advice}`] : []),
    ...(service ? [] : (agent ?? command) ? lines : lines.map((line) => `# ${line}`)),
  ];
}

function taskLines({ service, agent, cases, casesAdvice }: Survey): string[] {
  const expected = '# expected = { output_contains = "refunded" }';
  const rows = cases ? casesLines(cases, Boolean(agent)) : [];
  if (cases && !casesAdvice)
    return ["# Each row of this file is a scenario.", ...rows, "# What every run must do.", expected];
  const offer = cases
    ? [
        comment(`For a scenario of each row, ${casesAdvice}. Then use this in place of the task above.`),
        ...rows.map((line) => `# ${line}`),
      ]
    : [];
  if (!(service ?? agent))
    return [
      "# The task, which the agent gets in AGENTDIFF_INPUT, and what every run must do.",
      '# input = "Refund order O-7781."',
      expected,
      ...offer,
    ];
  const isAlone = service && !holdsConversation(service.fields);
  return [
    "# These turns are only a sample. Replace them with what a real user says.",
    ...(isAlone ? ["# The body carries no session or earlier turn, so the service may not remember one."] : []),
    entry("turns", SAMPLE_TURNS.slice(0, isAlone ? 1 : 2)),
    "# What every run must do.",
    expected,
    ...offer,
  ];
}

/** A function gets a history only in a conversation, and would otherwise get the bare text. */
function casesLines({ path, column }: CasesFile, takesHistory: boolean): string[] {
  const isRead = column === "turns" || (column === "input" && !takesHistory);
  const task = takesHistory ? entry("turns", [`{{${column}}}`]) : entry("input", `{{${column}}}`);
  return [entry("cases", path), ...(isRead ? [] : [task])];
}

function exampleLines(): string[] {
  // The port is below the range that systems hand out to outgoing connections.
  const port = randomInt(20_000, 32_000);
  return [
    `command = ["node", "${EXAMPLE_FOLDER}/agent.mjs"]`,
    'input = "Refund order O-7781."',
    'expected = { output_contains = "refunded" }',
    "# The sample brings a stand-in model. Without this line it calls OpenAI.",
    entry("env", { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`, SAMPLE_MODEL_PORT: String(port) }),
  ];
}

/** Returns each of the sample agent's files as its path in the project and its text. */
export function exampleFiles(): [string, string][] {
  return ["agent.mjs", "model.mjs", "prompt.txt"].map((name) => [
    `${EXAMPLE_FOLDER}/${name}`,
    readFileSync(packageFile("examples", "starter", name), "utf8"),
  ]);
}
