import { dirname } from "node:path";
import { isNativeError } from "node:util/types";
import { loadFile, oneScenario, parseRuns } from "./adapters/load.js";
import type { ReadOptions } from "./adapters/registry.js";
import { type MakeRuns, makeRuns, type RunSource } from "./check/loop.js";
import { UserError, type Warn, withErrorPlace } from "./core/errors.js";
import { asSaved, LEVELS_ABOVE_PAYLOADS } from "./core/payload.js";
import { withCosts } from "./core/pricing/costs.js";
import { readTrace } from "./core/read-trace.js";
import { Redactor } from "./core/redaction/redactor.js";
import { redactTrace } from "./core/redaction/traces.js";
import type { Report, SuiteReport } from "./core/schemas/report.js";
import type { ScenarioSettings, Settings } from "./core/schemas/settings.js";
import type { AgentTrace } from "./core/schemas/trace.js";
import { describeFound } from "./core/validate.js";
import { evaluateScenario, evaluateScenarios } from "./gate/evaluate.js";
import { type Policy, policyForTraces, resolvePolicy, scenariosIn } from "./gate/policy.js";
import { orScenarioError } from "./gate/scenario-error.js";
import { dataFilesIn, withRows } from "./project/config/data-sets/expand.js";
import { checkSettings, readConfig } from "./project/config/load.js";
import { selectScenario, warnOfUnusedScenarios, withMode } from "./project/config/scenario.js";
import { type Format, parseFormat } from "./reporters/formats.js";
import { renderReportPage } from "./reporters/html/report-page.js";
import type { RenderOptions } from "./reporters/options.js";
import { render } from "./reporters/render.js";

const emitWarning: Warn = (message) => process.emitWarning(message, "AgentdiffWarning");

/** Reads one run from parsed JSON in any known format. */
export function parseTrace(data: unknown, options: ReadOptions = {}): AgentTrace {
  const { runs } = withErrorPlace("trace", () =>
    parseRuns(asSaved(data, LEVELS_ABOVE_PAYLOADS), { onWarning: emitWarning, ...options }),
  );
  if (runs.length > 1)
    throw new UserError(`trace: it holds ${runs.length} runs. Pass one, or read the file with loadRuns.`);
  return withCosts(runs[0]!, undefined);
}

/** Reads every run in a file of any known format. */
export async function loadRuns(path: string, options: ReadOptions = {}): Promise<AgentTrace[]> {
  const file = await loadFile(path, { onWarning: emitWarning, ...options });
  const { runs, envelope } = withErrorPlace(path, () => oneScenario(file));
  // The caller gets no envelope, so its strict mode, which changes a verdict, is marked on each run.
  const marked = (run: AgentTrace): AgentTrace =>
    envelope?.mode === "strict" ? { ...run, metadata: { ...run.metadata, baseline_mode: "strict" } } : run;
  return runs.map((run) => marked(withCosts(run, undefined)));
}

/** Reads an agentdiff.toml. Each row of a data set is a scenario in it. */
export function loadConfig(path: string): Settings {
  const { rows, ...settings } = withRows(readConfig(path, emitWarning), dataFilesIn([dirname(path)], emitWarning));
  return settings;
}

/** Compares one scenario's new runs with its baseline runs, and gives the verdict. */
export function evaluate(
  baselineRuns: readonly AgentTrace[],
  candidateRuns: readonly AgentTrace[],
  settings: Settings = {},
): Report {
  const valid = validSettings(settings);
  const { scenario } = selectScenario(valid, undefined, [], emitWarning);
  return evaluateScenario({
    name: "default",
    baseline: validRuns("baselineRuns", baselineRuns, valid),
    candidates: validRuns("candidateRuns", candidateRuns, valid),
    policy: policyFor(valid, scenario, baselineRuns),
  });
}

/** Gives one verdict on many scenarios, with one chance of a false block for them all. */
export function evaluateSuite(
  scenarios: readonly { name: string; baseline: readonly AgentTrace[]; candidate: readonly AgentTrace[] }[],
  settings: Settings = {},
): SuiteReport {
  const valid = validSettings(settings);
  warnOfUnusedScenarios(
    valid,
    scenarios.map(({ name }) => name),
    emitWarning,
  );
  const inputs = scenarios.map(({ name, baseline, candidate }) =>
    orScenarioError(name, () => ({
      name,
      baseline: validRuns("baseline", baseline, valid),
      candidates: validRuns("candidate", candidate, valid),
      policy: policyFor(valid, scenariosIn(valid).get(name), baseline),
    })),
  );
  return evaluateScenarios(inputs, resolvePolicy(valid));
}

/** Makes as few runs as the verdict allows. `control` makes a fresh run of the agent as it was before the change. */
export async function check(
  scenarios: readonly {
    name: string;
    baseline: readonly AgentTrace[];
    run: () => Promise<AgentTrace>;
    control?: () => Promise<AgentTrace>;
  }[],
  settings: Settings = {},
): Promise<SuiteReport> {
  const valid = validSettings(settings);
  warnOfUnusedScenarios(
    valid,
    scenarios.map(({ name }) => name),
    emitWarning,
  );
  const given = scenarios.map((scenario) =>
    orScenarioError(
      scenario.name,
      (): RunSource => ({
        name: scenario.name,
        baseline: validRuns("baseline", scenario.baseline, valid),
        policy: policyFor(valid, scenariosIn(valid).get(scenario.name), scenario.baseline),
        run: sourceOf(() => scenario.run(), valid),
        findControl:
          scenario.control && (async () => ({ kind: "checkout", run: sourceOf(() => scenario.control!(), valid) })),
      }),
    ),
  );
  const policy = resolvePolicy(valid);
  const { scenarios: made, notes } = await makeRuns(
    given.filter((one) => "run" in one),
    policy,
    { warn: emitWarning },
  );
  return evaluateScenarios([...given.filter((one) => "problem" in one), ...made], policy, { notes });
}

/** Whatever the agent throws becomes a `UserError`, so that it is reported as its scenario's error and not as a bug. */
function sourceOf(run: () => Promise<AgentTrace>, settings: Settings): MakeRuns {
  return async (count) => {
    const runs: AgentTrace[] = [];
    try {
      while (runs.length < count) runs.push(...validRuns("run", [parseTrace(await run())], settings));
    } catch (error) {
      throw new UserError(
        `the run did not finish: ${isNativeError(error) || error instanceof Error ? error.message : String(error)}`,
      );
    }
    return runs;
  };
}

/** Does what `evaluate` does, for one run on each side. */
export function compare(baseline: AgentTrace, candidate: AgentTrace, settings: Settings = {}): Report {
  return evaluate([baseline], [candidate], settings);
}

/** Throws an error whose message is the terminal report, unless the report passed. */
export function assertNoRegressions(report: Report | SuiteReport): void {
  if (!report.passed) throw new Error(renderReport(report, "terminal"));
}

export function renderReport(
  report: Report | SuiteReport,
  format: Format = "terminal",
  options: RenderOptions = {},
): string {
  const chosen = parseFormat(format);
  return chosen === "html" ? renderReportPage(report, options) : [...render(report, chosen, options)].join("");
}

function policyFor(
  settings: Settings,
  scenario: ScenarioSettings | undefined,
  baseline: readonly AgentTrace[],
): Policy {
  const mode = baseline[0]?.metadata?.baseline_mode === "strict" ? "strict" : undefined;
  return policyForTraces(settings, {}, withMode(scenario ?? {}, mode));
}

/** Traces may have been built or changed by hand, and one without its defaults would get a wrong verdict. */
function validRuns(label: string, runs: readonly AgentTrace[], settings: Settings): AgentTrace[] {
  if (!Array.isArray(runs)) throw new UserError(`${label} is ${describeFound(runs)}. It must be a list of traces.`);
  const redactor = new Redactor(settings.redaction, process.env);
  return runs.map((run, i) =>
    withErrorPlace(`${label}[${i}]`, () =>
      redactTrace(
        readTrace(run, () => {}),
        redactor,
      ),
    ),
  );
}

function validSettings({ config_file, ...settings }: Settings): Settings {
  return { ...withErrorPlace("settings", () => checkSettings(settings, emitWarning)), config_file };
}
