// Looks for the parts of a change that bring one scenario's fault: with one request if that shows it, and else with runs.

import { modelCallOf, modelOf } from "../../capture/edits/model-call.js";
import { type SplitChange, splitChange } from "../../capture/edits/reverts/parts.js";
import { openingOf } from "../../capture/edits/reverts/revert.js";
import { missingKeys } from "../../capture/environment.js";
import { ownFolders } from "../../capture/folders/own-folders.js";
import { ReplayMasking } from "../../capture/replay/durations.js";
import type { Rerun } from "../../capture/replay/rerun.js";
import type { ModelLine } from "../../capture/transports/http/model-line.js";
import { sameValue } from "../../core/canonical.js";
import { counted, listed, showDollars } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { Placeholders } from "../../core/folders/placeholders.js";
import { withCosts } from "../../core/pricing/costs.js";
import { costOfRun } from "../../core/pricing/ledger.js";
import { costOf } from "../../core/pricing/prices.js";
import { completeTrace } from "../../core/read-trace.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Revert } from "../../core/request-edits.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { WhyReport } from "../../core/schemas/why-report.js";
import type { FaultTest } from "../../gate/fault.js";
import type { Scenario } from "../../project/config/project.js";
import { hasSeveralAgents, type RevertSearch, searchReverts } from "../controls/reverted-requests.js";
import { type Runner, withAnswerAsRecorded } from "../running/runner.js";
import { changesOutsideReplay } from "../running/watch.js";
import { type FaultyCall, Resender, SignInError } from "./one-request.js";
import { type Experiment, type SearchResult, searchParts, type TrialResult, usualTrials } from "./search.js";
import { mayHaveOtherEdits } from "./unreached.js";

const WITH_REQUESTS = { armSize: 10, maxTrials: 200 };
/** A whole run costs several calls and runs the agent's tools, so fewer are made. */
const WITH_RUNS = { armSize: 5, maxTrials: 120 };
/** A model takes an optional step at random, so a smaller gap between two shares of ten replies means little. */
const MAX_GAP_IN_PUTTING_OFF = 1 / 3;

export interface Case {
  scenario: Scenario;
  /** This is the baseline's cassette. */
  cassette: Cassette;
  baseline: readonly AgentTrace[];
  showsFault: FaultTest;
  /** This run showed the fault. */
  example: AgentTrace;
  exampleCassette: Cassette | undefined;
  faultyCall: FaultyCall | undefined;
}

export interface Evidence {
  parts: Cause[];
  /** These changes were seen, and cannot be put back in a request. */
  untested: Cause[];
  /** This says why the requests cannot be put back, if no cause does. */
  obstacle?: string;
  /** This is true if the replay ended before a request that may have edits of its own. */
  endsEarly?: boolean;
  method: WhyReport["method"];
  result?: SearchResult;
}

interface Reply {
  kept: ReadonlySet<number>;
  isPutOff: boolean;
}

export class Investigation {
  modelCalls = 0;
  private line?: ModelLine;

  constructor(
    private readonly given: Case,
    private readonly runner: Runner,
    private readonly tell: (line: string) => void,
  ) {}

  async run(): Promise<Evidence> {
    const { scenario, cassette, faultyCall, example, exampleCassette, baseline } = this.given;
    const { environment, ledger } = this.runner;
    // A trial may have the old model, so that needs a price too.
    const refusal = ledger.budgetErrorFor([example, ...baseline]);
    if (refusal) throw refusal;
    const masking = new ReplayMasking(environment.settings.compare, cassette);
    const search = (isLast?: (rerun: Rerun) => boolean): Promise<RevertSearch> =>
      searchReverts(cassette, masking, (edits) => this.replay(edits), isLast);

    // The faulty agent's first miss ends its replay, mostly before its tools have run. To go on would run them all.
    const first = faultyCall && (await search((rerun) => this.isOfFaultyAgent(rerun)));
    const early = first && (await this.withRequests(first.reverts.slice(-1)));
    if (early && isFinal(early)) return early;

    const { reverts, last } = await search();
    const untested = [
      ...(last.report.miss?.causes ?? []),
      ...last.codeChanges,
      ...changesOutsideReplay(cassette, scenario),
    ];
    const obstacle = last.report.miss?.explanation ?? last.report.changed_order ?? undefined;
    const endsEarly = Boolean(last.report.miss) && mayHaveOtherEdits(exampleCassette, cassette, reverts);
    if (!reverts.length) return { parts: [], untested, obstacle, endsEarly, method: null };
    const late = reverts.length > 1 ? await this.withRequests(reverts) : undefined;
    if (late && isFinal(late)) return { ...late, untested };
    if (early ?? late) this.tell("That request does not explain the fault by itself.");
    return { ...(await this.withRuns(splitChange(reverts))), untested, obstacle, endsEarly };
  }

  /** One agent's edit, put back in another's request, would make a request that was never sent. */
  private isOfFaultyAgent({ capture }: Rerun): boolean {
    const { cassette, faultyCall } = this.given;
    const missed = capture.player!.miss?.request;
    if (missed?.kind !== "http" || !hasSeveralAgents(cassette)) return true;
    return openingOf(modelCallOf(missed).body) === openingOf(modelCallOf(faultyCall!.exchange.request).body);
  }

  private replay(edits: readonly Revert[]): Promise<Rerun> {
    const { scenario, cassette, faultyCall } = this.given;
    const onModelMiss = (line: ModelLine): void => {
      if (faultyCall && line.serves(faultyCall.exchange.request)) this.line ??= line;
    };
    return this.runner.replay(
      { ...withAnswerAsRecorded(scenario, cassette), edits },
      { cassette, liveOnMiss: false, onModelMiss },
    );
  }

  private async withRequests(reverts: readonly Revert[]): Promise<Evidence | undefined> {
    const [{ scenario, faultyCall, example }, { environment, ledger }] = [this.given, this.runner];
    if (!faultyCall || !this.line) return undefined;
    const folders = new Placeholders(ownFolders(scenario, { ...environment.env, ...scenario.env }));
    const [{ parts, editsKeeping }, resender] = [
      splitChange(reverts),
      new Resender(faultyCall, this.line, folders, environment),
    ];
    if (
      sameValue(resender.requestWith(reverts).body, resender.requestWith([]).body) &&
      !reverts.some(({ modelInPath }) => modelInPath)
    )
      return undefined;
    this.refuseMissingKeys();
    const { tokens = {} } = faultyCall;
    const oldModel = modelOf(modelCallOf(resender.requestWith(reverts)));
    // The old model may be the dearer one.
    const oldCost = oldModel ? costOf(oldModel, tokens, environment.settings.pricing) : undefined;
    let estimate = Math.max(tokens.estimated_cost_usd ?? 0, oldCost ?? 0);
    this.announce(
      parts,
      WITH_REQUESTS,
      "model call",
      estimate,
      "The fault shows in one reply, so a trial sends only its request, and runs no tool.",
    );
    const replies: Reply[] = [];
    const attempt: Experiment["attempt"] = async (kept) => {
      const sent = await ledger.withReserved(estimate, async () => ({
        reply: await resender.send(editsKeeping(kept)),
      }));
      if (!sent) return "out of budget";
      this.modelCalls++;
      if (!sent.reply) return "refused";
      const cost = costOfRun(
        withCosts(
          completeTrace({ ...example, total_tokens: undefined }, sent.reply.list.steps),
          environment.settings.pricing,
        ),
      );
      ledger.pay(cost);
      estimate = Math.max(estimate, cost);
      const outcome = faultyCall.outcomeOf(sent.reply, folders);
      replies.push({ kept, isPutOff: outcome === "put off" });
      return outcome === "fault" ? outcome : "no fault";
    };
    try {
      const result = await searchParts(parts.length, { ...WITH_REQUESTS, attempt });
      const isDoubtful = result.status === "found" && mayOnlyHasten(result.parts, replies);
      return { parts, untested: [], method: "request", result: isDoubtful ? undefined : result };
    } catch (error) {
      if (!(error instanceof SignInError)) throw error;
      this.line = undefined;
      return undefined;
    }
  }

  private async withRuns({ parts, editsKeeping }: SplitChange): Promise<Omit<Evidence, "untested">> {
    const { scenario, cassette, example, baseline } = this.given;
    this.refuseMissingKeys();
    const estimate = Math.max(...[example, ...baseline].map(costOfRun));
    this.announce(parts, WITH_RUNS, "live run", estimate, "Each trial is a whole run, with the agent's tools.");
    const attempt: Experiment["attempt"] = async (kept) => {
      const mixed = { ...withAnswerAsRecorded(scenario, cassette), edits: editsKeeping(kept) };
      const run = await this.runner.runAside(mixed, scenario, estimate, "trial");
      if (!run) return "out of budget";
      return resultOfRun(run, this.given, kept.size > 0 && kept.size < parts.length);
    };
    return { parts, method: "runs", result: await searchParts(parts.length, { ...WITH_RUNS, attempt }) };
  }

  private refuseMissingKeys(): void {
    const { scenario, cassette } = this.given;
    const missing = missingKeys(cassette, {
      ...dotenvIn(scenario.cwd),
      ...this.runner.environment.env,
      ...scenario.env,
    });
    if (missing.length) throw new UserError(`The trials call the model, and ${listed(missing)} is not set.`);
  }

  private announce(parts: readonly Cause[], limits: typeof WITH_RUNS, trial: string, cost: number, how: string): void {
    const price = (count: number): string => (cost ? ` (${showDollars(count * cost)})` : "");
    const usual = usualTrials(parts.length, limits);
    this.tell(`The change has ${counted(parts.length, "part")}. ${how}`);
    this.tell(
      `That takes about ${counted(usual, trial)}${price(usual)}, and at most ${limits.maxTrials}${price(limits.maxTrials)}.`,
    );
  }
}

/** A run whose mix of parts is refused fails or lacks its calls. That is not the fault, unless the fault is a refusal. */
export function resultOfRun(
  run: AgentTrace,
  { example, showsFault }: Pick<Case, "example" | "showsFault">,
  isMix: boolean,
): TrialResult {
  const isRefused = ({ steps }: AgentTrace): boolean =>
    steps.some(({ step_type, status }) => step_type === "llm_call" && status !== "success");
  if (isMix && isRefused(run) && !isRefused(example)) return "refused";
  return showsFault(run) ? "fault" : isRefused(run) ? "refused" : "no fault";
}

/** If one request does not explain the fault, an edit may still bring it by way of an earlier reply. */
function isFinal({ result }: Evidence): boolean {
  return result?.status === "found" || result?.status === "out of budget";
}

/**
 * An edit that drops a step, such as a look-up before a refund, looks guilty in one request. Without it the reply makes
 * the look-up, and the faulty refund would come one reply later.
 */
function mayOnlyHasten(culprits: readonly number[], replies: readonly Reply[]): boolean {
  const sharePutOff = (some: readonly Reply[]): number => some.filter(({ isPutOff }) => isPutOff).length / some.length;
  const withAll = sharePutOff(replies.filter(({ kept }) => culprits.every((id) => kept.has(id))));
  return sharePutOff(replies.filter(({ kept }) => !kept.size)) - withAll > MAX_GAP_IN_PUTTING_OFF;
}
