// Turns the record of a check into proposals, for both `approve` and its bot.

import { listed, showName, showValue } from "../../core/display.js";
import { suggestion, UserError, type Warn } from "../../core/errors.js";
import type { CheckRecord, ScenarioRecord } from "../../core/schemas/check-record.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { regraded } from "../grading/expectations.js";
import { isLoaded, type Suite } from "../suite.js";
import type { Proposal } from "./plan.js";

/** Gives the records of the named scenarios that ran live, or of all that did if none is named. */
export function liveScenarios({ scenarios }: CheckRecord, names: readonly string[], warn: Warn): ScenarioRecord[] {
  const known = scenarios.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UserError(`The last check has no scenario named ${showValue(unknown)}.${suggestion(unknown, known)}`);
  const chosen = scenarios.filter(({ name }) => !names.length || names.includes(name));
  const live = chosen.filter(({ outcome }) => outcome === "live");
  const incidents = chosen.filter(({ outcome }) => outcome === "incident").map(({ name }) => name);
  if (incidents.length) {
    const command = `agentdiff record ${incidents.map((name) => localShellWord(name)).join(" ")}`;
    const problem = `An incident's first baseline is recorded, not approved. Once the agent is fixed, run "${command}".`;
    if (names.length || !live.length) throw new UserError(problem);
    warn(problem);
  }
  const unrun = chosen.filter(({ outcome }) => outcome === "error" || outcome === "missed");
  if (!unrun.length) return live;
  const problem = `The last check has no live run of ${listed(unrun.map(({ name }) => showName(name)))} to approve.`;
  if (names.length || !live.length)
    throw new UserError(`${problem} Run "agentdiff check" again, or "agentdiff record".`);
  warn(problem);
  return live;
}

export function liveNamesIn(scenarios: Iterable<ScenarioRecord>): string[] {
  return [...scenarios].filter(({ outcome }) => outcome === "live").map(({ name }) => name);
}

/** Makes a proposal of each record, unless its runs are in the baseline already. */
export function proposalsOf(chosen: readonly ScenarioRecord[], { baselines, settings }: Suite): Proposal[] {
  return chosen.flatMap(({ name, baseline: digest, runs, cassette }) => {
    const loaded = baselines.get(name)!;
    if (!isLoaded(loaded)) throw new UserError(loaded.problem, loaded.details);
    const { scenario, file: old, policy } = loaded;
    const path = scenario.baselinePath;
    // The runs are graded again, since the user may have corrected an expectation in order to approve them.
    const candidates = runs.map((run) => regraded(run, scenario.settings, settings));
    if (loaded.digest === digest) return { name, path, settings: scenario.settings, old, candidates, policy, cassette };
    if (old.runs.some(({ trace_id }) => trace_id === candidates.at(-1)!.trace_id)) return [];
    throw new UserError(`${path} has changed since the last check. Run "agentdiff check" again.`);
  });
}
