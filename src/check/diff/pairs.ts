// Pairs the runs of two sides, each a file or a suite, and judges them.
import { join } from "node:path";
import { namedScenario, oneScenario, type RunFile } from "../../adapters/load.js";
import { showName, showValue } from "../../core/display.js";
import { suggestion, UserError, type Warn, within } from "../../core/errors.js";
import type { Report, SuiteReport } from "../../core/schemas/report.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import { evaluateScenario, evaluateScenarios, type ScenarioError, toScenarioError } from "../../gate/evaluate.js";
import type { ScenarioRuns } from "../../gate/measured-scenario.js";
import { type Policy, policyForTraces, resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { likelyNewNames, selectScenario, warnOfUnusedScenarios, withMode } from "../../project/config/scenario.js";
import {
  envelopeNameFor,
  isUsualBaseline,
  kindOf,
  scenarioFiles,
  scenarioNameOf,
} from "../../project/store/folders.js";
import { renameAdvice } from "../baselines/advice.js";
import { ageOf } from "../baselines/age.js";
import type { Advance } from "../baselines/update.js";

/** What `diff` was asked to compare, and how to read it. */
export interface Request {
  baseline: string;
  candidate: string;
  scenario: string | undefined;
  settings: Settings;
  /** The cases of the project's YAML suites. One applies only to runs that go by its name. */
  cases?: ReadonlyMap<string, ScenarioSettings>;
  overrides: Settings;
  /** Whether a missing baseline is to be created, and so is no error. */
  mayCreate: boolean;
  /** Whether the baseline may be written to. */
  updates: boolean;
  load(path: string): Promise<RunFile>;
  warn: Warn;
}

export interface Outcome {
  /** Undefined when there was no baseline to judge by. */
  report?: Report | SuiteReport;
  /** Each baseline that could take the new runs, with its own verdict if it had one. */
  baselines: (Advance & { verdict?: Report })[];
}

type Pair = Advance & { policy: Policy };

interface Pairing {
  isSuite: boolean;
  pairs: Pair[];
  broken: ScenarioError[];
}

/** A folder or a result file. */
type Suite = Map<string, { path: string; load(): Promise<RunFile> }>;

export async function compareSides(request: Request): Promise<Outcome> {
  const { baseline, candidate, settings, mayCreate, warn } = request;
  const { isSuite, pairs, broken } = await pairSides(request);
  const cases = pairs.flatMap((pair) => (pair.old ? caseOf(pair, pair.old, warn) : []));
  if (!cases.length && !broken.length) {
    if (mayCreate && pairs.length) return { baselines: pairs };
    throw new UserError(
      `${baseline}: it holds no baseline, so there is nothing to compare. Add --update-baseline to create some.`,
    );
  }
  if (!isSuite) {
    const report = within(`${baseline} and ${candidate}`, () => evaluateScenario(cases[0]!));
    return { report, baselines: [{ ...pairs[0]!, verdict: report }] };
  }
  const unrecorded = mayCreate ? [] : pairs.filter(({ old }) => !old).map(({ name }) => name);
  const report = evaluateScenarios([...cases, ...broken], resolvePolicy(settings, request.overrides), { unrecorded });
  const verdicts = new Map(
    report.scenarios.flatMap((one) => (one.kind === "agentdiff_report" ? [[one.name, one] as const] : [])),
  );
  return { report, baselines: pairs.map((pair) => ({ ...pair, verdict: verdicts.get(pair.name) })) };
}

export async function pairSides(request: Request): Promise<Pairing> {
  const { baseline, candidate, mayCreate, load } = request;
  const [before, after] = [baseline, candidate].map((path) => (path === "-" ? "other" : kindOf(path)));
  const isNew = before === "missing" && mayCreate;
  if (before === "folder" || after === "folder") {
    const missing = before === "missing" && !isNew ? baseline : after === "missing" && candidate;
    if (missing) throw new UserError(`${missing}: there is no such folder. Check the path.`);
  }
  const old = isNew || before === "folder" ? undefined : await load(baseline);
  const fresh = after === "folder" ? undefined : await load(candidate);
  if (old?.scenarios && request.updates)
    throw new UserError(
      `${baseline} is a result file, which cannot be updated. Make baselines of it with "agentdiff record --from".`,
    );

  const [isOldSuite, isFreshSuite] = [old, fresh].map((file) => !file || file.scenarios !== undefined);
  const wantsFile = isNew && fresh && (!fresh.scenarios || /\.json$/i.test(baseline));
  if (isOldSuite && isFreshSuite && !wantsFile)
    return pairSuites(request, isNew ? new Map() : suiteAt(baseline, old, request), suiteAt(candidate, fresh, request));
  if (before !== "folder" && fresh) return { isSuite: false, pairs: [pairFiles(request, old, fresh)], broken: [] };
  const [folder, other] = before === "folder" ? [baseline, candidate] : [candidate, baseline];
  throw new UserError(
    `${folder} is a folder, which is a suite, but ${other} is not. Give two folders or two files. "agentdiff record --from" joins runs into one file.`,
  );
}

function suiteAt(path: string, results: RunFile | undefined, { load, warn }: Request): Suite {
  const suite: Suite = new Map();
  if (results) {
    for (const name of results.scenarios!.keys())
      suite.set(name, { path, load: async () => within(path, () => namedScenario(results, name)) });
    return suite;
  }
  for (const [name, paths] of scenarioFiles(path, warn)) {
    const loadOnly = async (): Promise<RunFile> => {
      if (paths.length > 1) throw new UserError(`${paths.join(" and ")} are one scenario. Keep one of them.`);
      const file = await load(paths[0]!);
      return within(paths[0]!, () => oneScenario(file, name));
    };
    suite.set(name, { path: paths[0]!, load: loadOnly });
  }
  return suite;
}

function pairFiles(request: Request, oldFile: RunFile | undefined, freshFile: RunFile): Pair {
  const { baseline: path, candidate, warn } = request;
  const names = [
    request.scenario,
    oldFile?.envelope?.scenario,
    freshFile.envelope?.scenario,
    ...[path, candidate].map(scenarioNameOf),
  ];
  const old = oldFile && within(path, () => oneScenario(oldFile, ...names));
  const { runs: fresh } = within(candidate, () => oneScenario(freshFile, ...names));
  const hints = [old?.envelope?.scenario ?? [], scenarioNameOf(path)].flat();
  const settings = withCases(request, [request.scenario ?? [], hints].flat());
  const isOfResults = (oldFile?.scenarios ?? freshFile.scenarios) && !scenariosIn(settings).has(request.scenario!);
  const chosen = selectScenario(settings, isOfResults ? undefined : request.scenario, hints, warn);
  const { name = hints[0]!, scenario } = chosen;
  const pair = withPolicy({ path, name, scenario, old, fresh }, request);
  const stored = old?.envelope?.scenario;
  if (!stored || request.scenario !== undefined || stored === "default" || hints.includes(name)) return pair;
  warn(
    `${path} is a baseline of ${showName(stored)}, and is judged by the settings of ${showName(name)}, the only scenario.`,
  );
  // Another scenario's mode and window must not cut this baseline down.
  return { ...pair, scenario: {} };
}

async function pairSuites(request: Request, olds: Suite, news: Suite): Promise<Pairing> {
  const { baseline, candidate } = request;
  const pairing: Pairing = { isSuite: true, pairs: [], broken: [] };
  const lacking = (these: Suite, those: Suite): string[] => [...these.keys()].filter((name) => !those.has(name));
  const newNames = likelyNewNames(lacking(olds, news), lacking(news, olds));
  for (const name of chooseNames([...new Set([...olds.keys(), ...news.keys()])], request)) {
    try {
      const [old, fresh] = [olds.get(name), news.get(name)];
      if (!fresh) {
        const fix = kindOf(candidate) === "folder" ? `Add ${name}.json` : `Run ${showName(name)} too`;
        const advice = newNames.has(name) ? ` ${howToRename(old!.path, name, newNames.get(name)!)}` : "";
        throw new UserError(`${candidate} has no candidate for ${old!.path}. ${fix}, or remove the baseline.${advice}`);
      }
      const path = old?.path ?? join(baseline, envelopeNameFor(name));
      const scenario = request.cases?.get(name) ?? scenariosIn(request.settings).get(name) ?? {};
      const advance = { path, name, scenario, old: await old?.load(), fresh: (await fresh.load()).runs };
      pairing.pairs.push(withPolicy(advance, request));
    } catch (error) {
      pairing.broken.push(toScenarioError(name, error));
    }
  }
  return pairing;
}

function howToRename(path: string, name: string, newName: string): string {
  if (isUsualBaseline(path)) return renameAdvice(name, newName);
  return `If it is now ${showName(newName)}, give the baseline that name.`;
}

function chooseNames(names: string[], { scenario, settings, baseline, warn }: Request): string[] {
  if (scenario !== undefined) {
    if (names.includes(scenario)) return [scenario];
    throw new UserError(`${baseline} has no scenario named ${showValue(scenario)}.${suggestion(scenario, names)}`);
  }
  warnOfUnusedScenarios(settings, names, warn);
  return names;
}

function withCases({ settings, cases = new Map() }: Request, names: readonly string[]): Settings {
  const named = [...cases].filter(([name]) => names.includes(name));
  return { ...settings, scenario: { ...settings.scenario, ...Object.fromEntries(named) } };
}

function withPolicy(advance: Advance, { settings, overrides }: Request): Pair {
  return {
    ...advance,
    policy: policyForTraces(settings, overrides, withMode(advance.scenario, advance.old?.envelope?.mode)),
  };
}

function caseOf({ path, name, policy, fresh }: Pair, old: RunFile, warn: Warn): ScenarioRuns {
  return { name, baseline: old.runs, candidates: fresh, policy, ageInDays: ageOf(path, old, warn) };
}
