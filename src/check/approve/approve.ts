import { existsSync } from "node:fs";
import { baselineAdvice } from "../baselines/advice.js";
import { outcomeOf, type Proposal, planApproval, topUpCommand } from "./plan.js";
import { checkedProposals } from "./checked-runs.js";
import { pairSides } from "../diff/pairs.js";
import { ensure, groupBy } from "../../core/collections.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Settings } from "../../core/schemas/settings.js";
import { defaultBaselinePath } from "../../project/store/baselines.js";
import { isTraceName, kindOf } from "../../project/store/folders.js";
import { writeBaseline } from "../../project/store/recordings.js";
import { loadInput, loadSettings } from "../../project/workspace.js";
import { typedWord } from "../../reporters/safe-text.js";
import type { InputFlags } from "../../cli/flags.js";
import { EXIT, type Io, tell, warner } from "../../cli/io.js";
import { launcherOf } from "../../cli/launcher.js";
import { isUpdatable, rootOf } from "../../cli/workspace.js";

interface ApproveFlags extends InputFlags {
  runs?: number;
  scenario?: string;
  pr?: number;
}

export async function approve(words: string[], flags: ApproveFlags, io: Io): Promise<number> {
  const [first = ""] = words;
  const isScenario = existsSync(defaultBaselinePath(rootOf(flags), first));
  const areSides = words.length === 2 && !isScenario && (kindOf(first) !== "missing" || isTraceName(first));
  const proposals = await (areSides
    ? fromSides(words, flags, io)
    : checkedProposals([...words, ...(flags.scenario ? [flags.scenario] : [])], flags, io));
  const plans = proposals.map((proposal) => planApproval(proposal, flags.runs));
  const refused = plans.filter(({ refusal }) => refusal);
  for (const { name, refusal } of refused) tell(io, `${showName(name)} is refused. ${refusal}`);
  if (refused.length) {
    tell(io, `No baseline has changed.${refused.length < plans.length ? " To approve the others, name them." : ""}`);
    return EXIT.regression;
  }

  const agentdiff = launcherOf(io).join(" ");
  const advice = new Map<string, string[]>();
  for (const plan of plans) {
    const { path, name, policy, cassette, baseline } = plan;
    writeBaseline(path, baseline, cassette);
    tell(io, `${path}: ${outcomeOf(plan)}`);
    for (const line of baselineAdvice(baseline.runs, policy)) ensure(advice, line, () => []).push(showName(name));
  }
  for (const [line, names] of advice) warner(io)(`${listed(names)}: ${line}`);
  // A check stops once a change is confirmed, so most scenarios that show it have a single run.
  const short = plans.filter(({ baseline, wanted }) => baseline.runs.length < wanted);
  for (const alike of groupBy(short, ({ path, wanted, topUpSize }) =>
    areSides ? path : `${wanted} ${topUpSize}`,
  ).values()) {
    const [{ wanted }, file] = [alike[0]!, typedWord(alike[0]!.path)];
    const command = areSides
      ? `${agentdiff} record --from ${file} MORE_RUNS --out ${file}`
      : topUpCommand(alike, agentdiff);
    tell(io, `To bring ${alike.length > 1 ? "them" : "it"} up to ${wanted} runs:  ${command}`);
  }
  if (!plans.length) tell(io, "There is nothing new to approve.");
  else if (flags.pr) await (await import("../../ci/github/pull-request.js")).postApproval(plans, flags.pr, io);
  else tell(io, "Commit the baselines with your change.");
  return EXIT.pass;
}

async function fromSides([baseline, candidate]: string[], flags: ApproveFlags, io: Io): Promise<Proposal[]> {
  if (!isUpdatable(baseline!)) throw new UserError("Only a baseline in a file can be updated. Name one first.");
  const settings: Settings = await loadSettings(flags.config, io);
  const { pairs, broken } = await pairSides({
    baseline: baseline!,
    candidate: candidate!,
    scenario: flags.scenario,
    settings,
    overrides: {},
    mayCreate: false,
    updates: true,
    load: (path) => loadInput(path, flags, settings, io),
    warn: warner(io),
  });
  if (broken[0]) throw new UserError(broken[0].problem, broken[0].details);
  return pairs;
}
