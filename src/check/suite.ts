// The scenarios that one check is about, each with its baseline. Every shard, and the merge, must see the same.
import { existsSync } from "node:fs";
import type { RunFile } from "../adapters/load.js";
import { digestOf } from "../core/digest.js";
import { UserError, type Warn } from "../core/errors.js";
import { stringifyJson } from "../core/json.js";
import { expectationsOf } from "../core/schemas/expectations.js";
import type { Settings } from "../core/schemas/settings.js";
import { type ScenarioError, toScenarioError } from "../gate/evaluate.js";
import { dropUnreliableScores } from "../gate/judge-scores.js";
import type { ScenarioRuns } from "../gate/measured-scenario.js";
import { type Policy, resolvePolicy } from "../gate/policy.js";
import type { Scenario } from "../project/config/project.js";
import { withMode } from "../project/config/scenario.js";
import { typedWord } from "../reporters/safe-text.js";
import { ageOf } from "./baselines/age.js";
import { reconsidered } from "./grading/expectations.js";

export interface Member extends Omit<ScenarioRuns, "candidates"> {
  scenario: Scenario;
  file: RunFile;
  /** It changes whenever the baseline's runs do. */
  digest: string;
}

export interface Suite {
  members: Map<string, Member | ScenarioError>;
  settings: Settings;
  policy: Policy;
  /** Of all that decides the verdict, but for the agent. */
  digest: string;
}

export async function openSuite(
  scenarios: readonly Scenario[],
  settings: Settings,
  flags: Settings,
  load: (path: string) => Promise<RunFile>,
  warn: Warn = () => {},
): Promise<Suite> {
  const policy = resolvePolicy(settings, flags);
  if (policy.minTrials > policy.maxTrials)
    throw new UserError(`min_trials is ${policy.minTrials}, which is more than max_trials, ${policy.maxTrials}.`);
  const members: Suite["members"] = new Map();
  for (const scenario of scenarios) {
    const member = await openMember(scenario, settings, flags, load, warn).catch((error) =>
      toScenarioError(scenario.name, error),
    );
    members.set(scenario.name, member);
  }
  const sound = [...members.values()].filter(isMember);
  // Neither the scenarios that were not chosen nor the order of loading may count.
  const { config_file, scenario, scenarios: alias, ...rules } = settings;
  const chosen = sound.map(({ name, digest, scenario }) => stringifyJson([name, digest, scenario.settings])).sort();
  return { members, settings, policy, digest: digestOf([rules, chosen]) };
}

async function openMember(
  scenario: Scenario,
  settings: Settings,
  flags: Settings,
  load: (path: string) => Promise<RunFile>,
  warn: Warn,
): Promise<Member> {
  const { name, baselinePath } = scenario;
  if (!existsSync(baselinePath))
    throw new UserError(`${baselinePath} is not there. Record it with "agentdiff record ${typedWord(name)}".`);
  const stored = await load(baselinePath);
  // A run that only an unreliable judge failed has passed, both before it is reconsidered and after.
  const runs = dropUnreliableScores(stored.runs).runs.map((run) =>
    reconsidered(run, expectationsOf(scenario.settings), settings),
  );
  const file = { ...stored, runs: [...dropUnreliableScores(runs).runs] };
  const recordedAt = file.envelope?.recorded_at;
  return {
    name,
    scenario,
    file,
    // A run that does not say when it began is no newer than its file, which tells a date that was computed from today.
    baseline: file.runs.map((run) => ({ ...run, metadata: { recorded_at: recordedAt ?? null, ...run.metadata } })),
    policy: resolvePolicy(settings, flags, withMode(scenario.settings, file.envelope?.mode)),
    ageInDays: ageOf(baselinePath, file, warn),
    digest: digestOf([recordedAt, file.runs.map(({ trace_id }) => trace_id)]),
  };
}

export function isMember(entry: Member | ScenarioError): entry is Member {
  return "scenario" in entry;
}
