// Which runs of a check there are to approve.

import { listed, showName, showValue } from "../../core/display.js";
import { suggestion, UserError, type Warn } from "../../core/errors.js";
import { expectationsOf } from "../../core/schemas/expectations.js";
import type { CheckRecord, Examination } from "../../project/store/checks.js";
import { reconsidered } from "../grading/expectations.js";
import { isMember, type Suite } from "../suite.js";
import type { Proposal } from "./plan.js";

/** Those of `names`, or all that ran live. */
export function liveScenarios({ scenarios }: CheckRecord, names: readonly string[], warn: Warn): Examination[] {
  const known = scenarios.map(({ name }) => name);
  const stray = names.find((name) => !known.includes(name));
  if (stray !== undefined)
    throw new UserError(`The last check has no scenario named ${showValue(stray)}.${suggestion(stray, known)}`);
  const meant = scenarios.filter(({ name }) => !names.length || names.includes(name));
  const live = meant.filter(({ outcome }) => outcome === "live");
  const unrun = meant.filter(({ outcome }) => outcome === "error" || outcome === "missed");
  if (!unrun.length) return live;
  const problem = `The last check has no live run of ${listed(unrun.map(({ name }) => showName(name)))} to approve.`;
  if (names.length || !live.length)
    throw new UserError(`${problem} Run "agentdiff check" again, or "agentdiff record".`);
  warn(problem);
  return live;
}

/** It leaves out what has been approved already. */
export function proposalsOf(chosen: readonly Examination[], { members, settings }: Suite): Proposal[] {
  return chosen.flatMap(({ name, baseline: digest, runs, cassette }) => {
    const member = members.get(name)!;
    if (!isMember(member)) throw new UserError(member.problem, member.details);
    const { scenario, file: old, policy } = member;
    const path = scenario.baselinePath;
    // What is expected may have been corrected since the check, so that its runs can be approved.
    const fresh = runs.map((run) => reconsidered(run, expectationsOf(scenario.settings), settings));
    if (member.digest === digest) return { name, path, scenario: scenario.settings, old, fresh, policy, cassette };
    if (old.runs.some(({ trace_id }) => trace_id === fresh.at(-1)!.trace_id)) return [];
    throw new UserError(`${path} has changed since the last check. Run "agentdiff check" again.`);
  });
}
