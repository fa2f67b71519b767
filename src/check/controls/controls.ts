// Finds a control: a way to run the agent as it was. It counts only if it replays the scenario's cassette exactly.

import { ReplayMasking } from "../../capture/replay/durations.js";
import type { Rerun } from "../../capture/replay/rerun.js";
import { sameValue } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { Project, Scenario } from "../../project/config/project.js";
import { Checkout, repositoryAt } from "../../project/git/checkout.js";
import type { Repository } from "../../project/git/repository.js";
import { shortCommit } from "../../project/git/snapshot.js";
import { cassettePathOf } from "../../project/store/folders.js";
import { type Runner, withAnswerAsRecorded } from "../running/runner.js";
import { changesOutsideReplay, watchedFiles } from "../running/watch.js";
import { scenarioIn } from "./checkout-scenario.js";
import { searchReverts } from "./reverted-requests.js";

export interface Control {
  /**
   * The kind is "checkout_new_dependencies" if the checkout's lock files or manifests differ from today's, since it
   * still runs on today's dependencies.
   */
  kind: "checkout" | "checkout_new_dependencies" | "reverted_requests";
  /** The report shows this, as in "a checkout of 1a2b3c4". */
  description: string;
  /** Makes one graded run, or none if the budget has no room. An outage or a failed hook throws a `UserError`. */
  run(estimate: number): Promise<AgentTrace | undefined>;
}

export class Controls {
  private readonly checkouts = new Map<string, Checkout>();

  /** `baseCommit` is the commit that --base-ref stands for. */
  constructor(
    private readonly runner: Runner,
    private readonly project: Project,
    private readonly baseCommit: string | undefined,
  ) {
    // A stray exception ends the process without running any `finally`.
    process.on("exit", this.dispose);
  }

  /** Resolves to the first control that is proved, or to why there is none. It makes replays, and never a live run. */
  async find(scenario: Scenario, cassette: Cassette): Promise<Control | { reason: string }> {
    const repository = repositoryAt(this.project.root, this.runner.environment.env);
    const commits = repository ? this.commitsToTry(repository, scenario) : [];
    const attempts = [
      ...commits.map((commit) => ({
        subject: `A checkout of ${shortCommit(commit)}`,
        prove: () => this.proveCheckout(repository!, commit, scenario, cassette),
      })),
      { subject: "Reverting the requests", prove: () => this.proveReverted(scenario, cassette) },
    ];
    const reasons = commits.length ? [] : ["There is no commit to check out."];
    const failures: string[] = [];
    for (const { subject, prove } of attempts) {
      try {
        const control = await prove();
        // Reverted requests are the weaker control, and the user may be able to mend what kept a checkout from running.
        if (control.kind === "reverted_requests" && failures.length) this.runner.progress.setback(...failures);
        return control;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        reasons.push(
          `${subject} gives no control: ${error.message.replace(/^[A-Z](?=[a-z]* )/, (c) => c.toLowerCase())}`,
        );
        failures.push(`${showName(scenario.name)}: ${reasons.at(-1)}`, ...error.details);
      }
      // Ctrl-C also ends git, which must not be reported as a commit that cannot be checked out.
      await this.runner.stopIfInterrupted();
    }
    return { reason: reasons.join(" ") };
  }

  /** Removes every checkout. */
  readonly dispose = (): void => {
    process.off("exit", this.dispose);
    for (const checkout of this.checkouts.values()) {
      try {
        checkout.remove();
      } catch (error) {
        // A leftover folder is no reason to lose a verdict that was paid for.
        this.runner.environment.warn(
          `${checkout.top} cannot be removed: ${(error as Error).message}. Remove it by hand.`,
        );
      }
    }
    this.checkouts.clear();
  };

  private commitsToTry(repository: Repository, { baselinePath }: Scenario): string[] {
    const cassette = repository.pathOf(cassettePathOf(baselinePath));
    const recorded = cassette && repository.tryOutput("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", cassette);
    return [...new Set([this.baseCommit, repository.commitOf("HEAD"), recorded].flatMap((commit) => commit || []))];
  }

  private async proveCheckout(
    repository: Repository,
    commit: string,
    today: Scenario,
    cassette: Cassette,
  ): Promise<Control> {
    const checkout = ensure(this.checkouts, commit, () => new Checkout(repository, commit));
    const scenario = await scenarioIn(checkout, today, this.project, this.runner.environment.env);
    if (!sameValue(cassette.watched ?? {}, watchedFiles(scenario) ?? {}))
      throw new UserError("Its watched files differ from the recording's.");
    const [change] = changesOutsideReplay(cassette, scenario);
    if (change) throw new UserError(`Since the recording, ${change.subject}.`);
    const kind = checkout.hasDifferentDependencies(today.root) ? "checkout_new_dependencies" : "checkout";
    refuseInexact(await this.replay(scenario, cassette));
    return { kind, description: `a checkout of ${shortCommit(commit)}`, run: this.runOf(scenario, today, cassette) };
  }

  private async proveReverted(today: Scenario, cassette: Cassette): Promise<Control> {
    const { compare } = this.runner.environment.settings;
    const masking = new ReplayMasking(compare, cassette);
    const { reverts, parts, last } = await searchReverts(cassette, masking, (tried) =>
      this.replay({ ...today, edits: tried }, cassette),
    );
    refuseInexact(last);
    if (!reverts.length) throw new UserError("They are as they were recorded.");
    return {
      kind: "reverted_requests",
      description: `today's code with the recorded ${listed(parts).replace(/, (?!.*, )/, " and ")} put back`,
      run: this.runOf({ ...today, edits: reverts }, today, cassette),
    };
  }

  private replay(scenario: Scenario, cassette: Cassette): Promise<Rerun> {
    return this.runner.replay(withAnswerAsRecorded(scenario, cassette), { cassette, liveOnMiss: false });
  }

  private runOf(scenario: Scenario, today: Scenario, cassette: Cassette): Control["run"] {
    return (estimate) => this.runner.runAside(withAnswerAsRecorded(scenario, cassette), today, estimate);
  }
}

function refuseInexact({ report, capture, codeChanges }: Rerun): void {
  if (codeChanges[0]) throw new UserError(`Since the recording, ${codeChanges[0].subject}.`);
  const { miss, passed, summary, changed_order, changed_output } = report;
  const subjects = [...new Set(miss?.causes.map(({ subject }) => subject))];
  if (subjects.length) throw new UserError(`The replay differs in ${listed(subjects, 2)}.`);
  if (miss) throw new UserError(miss.explanation);
  if (!passed) throw new UserError(capture.failure ? `The agent ${capture.failure}.` : summary);
  if (changed_order) throw new UserError(changed_order);
  if (changed_output) throw new UserError("The replay's output differs from the recording's.");
}
