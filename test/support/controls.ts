import { resolve } from "node:path";
import { onTestFinished } from "vitest";
import { Controls } from "../../src/check/controls/controls.js";
import { Runner } from "../../src/check/running/runner.js";
import { readConfig } from "../../src/project/config/load.js";
import { openProject } from "../../src/project/config/project.js";
import { withRecordedScenarios } from "../../src/project/config/recorded.js";
import { cassetteBeside } from "../../src/project/store/recordings.js";
import { GIT_ENV } from "../ci/support/git.js";
import { KEY } from "./capture.js";

export const variablesFor = ({ url }) => ({
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_KEY: KEY,
  ANTHROPIC_BASE_URL: url,
  GOOGLE_GEMINI_BASE_URL: url,
});

/** The controls of the project in the current folder, as `check` would make them. */
export async function controlsFor(model, { base, env = {}, budget } = {}) {
  const settings = readConfig("agentdiff.toml", () => {});
  const project = await withRecordedScenarios(await openProject(resolve("."), settings));
  const [lines, interrupt] = [[], new AbortController()];
  const tell = (line) => lines.push(line);
  const variables = { ...GIT_ENV, ...variablesFor(model), ...env };
  const around = { settings, env: variables, interrupted: interrupt.signal, readOptions: {}, warn: tell };
  const runner = new Runner(around, { store: ".agentdiff", concurrency: 2, budget, tell });
  const controls = new Controls(runner, project, base);
  onTestFinished(controls.dispose);
  onTestFinished(runner.stopServices);
  const find = async (index = 0) => {
    const scenario = project.scenarios[index];
    return controls.find(scenario, await cassetteBeside(scenario.baselinePath));
  };
  return { find, dispose: controls.dispose, spent: runner.ledger.spent, lines, interrupt };
}
