// The runs of `check` that `approve` may take: those of the agent as it is now.

import { reopen, suiteOf } from "../../cli/check-output.js";
import type { InputFlags } from "../../cli/flags.js";
import { type Io, warner } from "../../cli/io.js";
import { rootOf, storeOf } from "../../cli/workspace.js";
import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { type CheckRecord, type Examination, readChecks } from "../../project/store/checks.js";
import { launchOf, whatChanged } from "../running/same-agent.js";
import { runnerOf, workingFilesOf } from "../running/set-up.js";
import type { Proposal } from "./plan.js";
import { liveScenarios, proposalsOf } from "./proposals.js";

/** Those of `names`, or of all scenarios that ran live. */
export async function checkedProposals(names: readonly string[], flags: InputFlags, io: Io): Promise<Proposal[]> {
  const checks = await readChecks(storeOf(flags, io), rootOf(flags));
  const [last, ...earlier] = checks as [CheckRecord, ...CheckRecord[]];
  // A check that could not run a scenario leaves the runs that an earlier one made of it.
  const newest = new Map<string, Examination>();
  for (const one of checks.flatMap(({ scenarios }) => scenarios))
    if (!newest.get(one.name)?.runs.length) newest.set(one.name, one);
  const chosen = new Set(liveScenarios({ ...last, scenarios: [...newest.values()] }, names, warner(io)));

  const proposals = await proposalsIn(last, chosen, flags, io);
  const problems: UserError[] = [];
  for (const record of earlier) {
    try {
      proposals.push(...(await proposalsIn(record, chosen, flags, io)));
    } catch (error) {
      if (names.length || !(error instanceof UserError)) throw error;
      problems.push(error);
    }
  }
  // What is left over from older code must not keep today's runs from being approved.
  if (problems[0] && !proposals.length && !last.scenarios.some(({ runs }) => runs.length)) throw problems[0];
  for (const { message } of problems) warner(io)(`Left out, from an earlier check: ${message}`);
  return proposals;
}

async function proposalsIn(
  record: CheckRecord,
  chosen: ReadonlySet<Examination>,
  flags: InputFlags,
  io: Io,
): Promise<Proposal[]> {
  const own = new Map(record.scenarios.filter((one) => chosen.has(one)).map((one) => [one.name, one]));
  if (!own.size) return [];
  const { project, scenarioNamed } = await reopen(record, flags, io);
  const suite = await suiteOf([...own.keys()].map(scenarioNamed), project, record.flags, flags, io);
  const proposals = proposalsOf([...own.values()], suite);
  const [files, runner] = [workingFilesOf(project, flags, io), await runnerOf(project, flags, io)];
  for (const { name, cassette } of proposals) {
    const scenario = scenarioNamed(name);
    const { launch = launchOf(scenario) } = own.get(name)!;
    const change =
      launch === launchOf(scenario)
        ? await whatChanged(scenario, { code: record.code, cassettes: cassette ? [cassette] : [] }, files, runner)
        : "Its command, input or variables have changed since.";
    if (change)
      throw new UserError(
        `The checked runs of ${showName(name)} are not of today's agent. ${change} Run "agentdiff check" again.`,
      );
  }
  return proposals;
}
