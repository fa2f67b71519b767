import { existsSync } from "node:fs";
import { canReplay } from "../capture/replay/rerun.js";
import { suggestion, UserError } from "../model/errors.js";
import type { Settings } from "../model/settings.js";
import { counted, listed, showName, showValue } from "../model/wording.js";
import { shellWord } from "../reporters/safe-text.js";
import { defaultBaselinePath } from "../store/baselines.js";
import { type CheckRecord, type Examination, readLastCheck } from "../store/checks.js";
import { isTraceName, kindOf } from "../store/folders.js";
import { writeBaseline } from "../store/recordings.js";
import { baselineAdvice } from "../trials/advice.js";
import { type Proposal, planApproval } from "../trials/approve.js";
import { isMember } from "../trials/suite.js";
import { pairSides } from "./comparison.js";
import { reopen, suiteOf } from "./conclusion.js";
import type { InputFlags } from "./flags.js";
import { loadInput, loadSettings } from "./input.js";
import { EXIT, type Io, tell, warner } from "./io.js";
import { isUpdatable, rootOf, storeOf } from "./locations.js";

interface ApproveFlags extends InputFlags {
  runs?: number;
  scenario?: string;
}

export async function approve(words: string[], flags: ApproveFlags, io: Io): Promise<number> {
  const [first = ""] = words;
  const isScenario = existsSync(defaultBaselinePath(rootOf(flags), first));
  const areSides = words.length === 2 && !isScenario && (kindOf(first) !== "missing" || isTraceName(first));
  const proposals = await (areSides ? fromSides(words, flags, io) : fromLastCheck(words, flags, io));
  const plans = proposals.map((proposal) => ({ ...proposal, ...planApproval(proposal, flags.runs) }));
  const refused = plans.filter(({ refusal }) => refusal);
  for (const { name, refusal } of refused) tell(io, `${showName(name)} is refused. ${refusal}`);
  if (refused.length) {
    tell(io, `No baseline has changed.${refused.length < plans.length ? " To approve the others, name them." : ""}`);
    return EXIT.regression;
  }

  for (const { path, name, policy, cassette, baseline, fresh, replaces, wanted, topUpSize } of plans) {
    await writeBaseline(path, baseline, cassette);
    const size = baseline.runs.length;
    const done = replaces
      ? `replaced by ${counted(size, "new run")}`
      : `${counted(fresh.length, "new run")} joined it, and it has ${size}`;
    tell(io, `${path}: ${done}.${cassette && canReplay(cassette) ? " Its cassette is renewed." : ""}`);
    for (const line of baselineAdvice(baseline.runs, policy)) warner(io)(`${showName(name)}: ${line}`);
    if (size >= wanted) continue;
    const command = areSides
      ? ["record", "--from", path, "MORE_RUNS", "--out", path]
      : ["record", name, "--top-up", ...(topUpSize ? ["--runs", String(topUpSize)] : [])];
    tell(io, `To bring it up to ${wanted} runs:  agentdiff ${command.map(shellWord).join(" ")}`);
  }
  if (!plans.length) tell(io, "There is nothing new to approve.");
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

async function fromLastCheck(words: string[], flags: ApproveFlags, io: Io): Promise<Proposal[]> {
  const record = await readLastCheck(storeOf(flags, io), rootOf(flags));
  const chosen = liveScenarios(record, [...words, ...(flags.scenario ? [flags.scenario] : [])], io);
  const { project, scenarioNamed } = await reopen(record, flags, io);
  const { members } = await suiteOf(
    chosen.map(({ name }) => scenarioNamed(name)),
    project,
    record.flags,
    flags,
    io,
  );
  return chosen.flatMap(({ name, baseline: digest, runs, cassette }) => {
    const member = members.get(name)!;
    if (!isMember(member)) throw new UserError(member.problem, member.details);
    const { scenario, file, policy } = member;
    if (member.digest === digest)
      return {
        name,
        path: scenario.baselinePath,
        scenario: scenario.settings,
        old: file,
        fresh: runs,
        policy,
        cassette,
      };
    if (file.runs.some(({ trace_id }) => trace_id === runs.at(-1)!.trace_id)) return [];
    throw new UserError(`${scenario.baselinePath} has changed since the last check. Run "agentdiff check" again.`);
  });
}

function liveScenarios({ scenarios }: CheckRecord, names: readonly string[], io: Io): Examination[] {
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
  warner(io)(problem);
  return live;
}
