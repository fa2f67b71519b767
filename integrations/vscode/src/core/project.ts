// A `Project` runs the CLI's commands in one folder.
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { showName } from "../../../../src/core/display.js";
import { UserError } from "../../../../src/core/errors.js";
import type { FlameReport } from "../../../../src/core/schemas/figures.js";
import type { SuiteReport } from "../../../../src/core/schemas/report.js";
import type { Results } from "../../../../src/core/schemas/results.js";
import type { ListedScenario, ScenarioList } from "../../../../src/core/schemas/scenario-list.js";
import { findConfig } from "../../../../src/project/config/find.js";
import { type ExecuteOptions, execute, executeForJson } from "./cli.js";
import type { CliCommand } from "./locate.js";

export type CheckMode = "replay first" | "offline" | "live";

export interface Setup {
  cli: CliCommand;
  /** The budget is in US dollars. */
  budget?: number | null;
}

export interface Routes {
  graph: FlameReport;
  source: "stored runs" | "baseline";
}

export class Project {
  /** This holds the result of the last `list`, with absolute paths. */
  scenarios: ListedScenario[] = [];
  private last?: { report: SuiteReport; mtime: bigint | undefined };
  private queue: Promise<unknown> = Promise.resolve();

  /** `setup` is called for each command, so that a new setting or install takes effect at once. */
  constructor(
    readonly folder: string,
    private readonly setup: () => Setup,
  ) {}

  async list(options: ExecuteOptions = {}): Promise<ListedScenario[]> {
    const { scenarios } = await this.executeForJson<ScenarioList>("agentdiff_scenario_list", ["scenarios"], options);
    this.scenarios = scenarios.map((one) => ({
      ...one,
      file: resolve(this.folder, one.file),
      baseline: resolve(this.folder, one.baseline),
    }));
    return this.scenarios;
  }

  /** Checks all the scenarios in one command, since they share one alpha and one budget. */
  check(names: readonly string[], mode: CheckMode, options: ExecuteOptions = {}): Promise<SuiteReport> {
    return this.enqueue(async () => {
      const args = ["check", ...this.selectionArgs(names), ...(mode === "replay first" ? [] : [`--${mode}`])];
      const report = await this.executeForJson<SuiteReport>("agentdiff_suite_report", args, options).catch(
        (error: unknown) => {
          // The previous report is dropped, so that it is not shown as the result of this check.
          if (!options.signal?.aborted) this.last = undefined;
          throw error;
        },
      );
      this.last = { report, mtime: this.lastCheckMtime() };
      return report;
    });
  }

  run(names: readonly string[], options: ExecuteOptions = {}): Promise<Results> {
    return this.enqueue(() =>
      this.executeForJson<Results>("agentdiff_results", ["run", ...this.selectionArgs(names)], options),
    );
  }

  /** Returns the report of the last check that this window started, with only the named scenarios. */
  lastCheck(names: readonly string[]): SuiteReport {
    const scenarios = this.last?.report.scenarios.filter(({ name }) => names.includes(name)) ?? [];
    if (this.last && scenarios.length) return { ...this.last.report, scenarios };
    const subject = names.length === 1 ? showName(names[0]!) : "these scenarios";
    throw new UserError(`The last check in this window does not include ${subject}. Check first.`);
  }

  /** Accepts the live runs in a report from `lastCheck`, and resolves to the CLI's message about each baseline. */
  approve(report: SuiteReport, options: ExecuteOptions = {}): Promise<string[]> {
    return this.enqueue(async () => {
      const live = approvableScenarios(report);
      // The CLI approves whatever was checked last, and the user may not have seen that.
      const isLast = live.every((one) => this.last?.report.scenarios.includes(one));
      if (!isLast || this.last?.mtime !== this.lastCheckMtime())
        throw new UserError("Another check has run since the one shown. Check again, then approve.");
      const args = ["approve", "--", ...live.map(({ name }) => name)];
      const { code, stderr } = await execute(this.setup().cli, this.folder, args, options);
      if (code !== 0) throw new UserError("The approval failed.", stderr);
      return stderr;
    });
  }

  /** Graphs the stored runs, or the baselines if there are none, as in a fresh checkout. */
  async routes(names: readonly string[], options: ExecuteOptions = {}): Promise<Routes> {
    const graphOf = async (sources: string[]): Promise<FlameReport> => {
      const only = names.length === 1 ? [`--scenario=${names[0]}`] : [];
      const all = await this.executeForJson<FlameReport>(
        "agentdiff_flame_graph",
        ["flamegraph", ...sources, ...only],
        options,
      );
      const scenarios = all.scenarios.filter(({ name }) => names.includes(name));
      if (!scenarios.length) throw new UserError("These scenarios have no runs yet. Run or record them first.");
      return { ...all, scenarios };
    };
    try {
      return { graph: await graphOf([]), source: "stored runs" };
    } catch (error) {
      const recorded = this.scenarios.filter(({ name, has_baseline }) => has_baseline && names.includes(name));
      if (!(error instanceof UserError) || !recorded.length) throw error;
      return { graph: await graphOf(recorded.map(({ baseline }) => baseline)), source: "baseline" };
    }
  }

  private executeForJson<T extends { kind: string }>(
    kind: T["kind"],
    args: string[],
    options: ExecuteOptions,
  ): Promise<T> {
    return executeForJson<T>(kind, this.setup().cli, this.folder, args, options);
  }

  /** Returns the arguments that select the scenarios and set the budget. */
  private selectionArgs(names: readonly string[]): string[] {
    // The CLI would run every scenario if it were given no name.
    if (!names.length) throw new UserError("No scenario is chosen.");
    const { budget } = this.setup();
    const limit = budget === undefined || budget === null ? [] : [`--budget=${budget}`];
    const chosen = new Set(names);
    if (chosen.size === this.scenarios.length && this.scenarios.every(({ name }) => chosen.has(name))) return limit;
    // Such a name cannot be put after `--`, because `run` expects a command there.
    const flagLike = names.find((name) => name.startsWith("-"));
    if (flagLike)
      throw new UserError(`The name ${showName(flagLike)} would be read as a flag. Rename it, or run all scenarios.`);
    return [...names, ...limit];
  }

  /** Runs commands one at a time, since scenarios may share state and the store keeps only the last check. */
  private enqueue<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  private lastCheckMtime(): bigint | undefined {
    const config = findConfig(this.folder);
    const store = this.setup().cli.env.AGENTDIFF_STORE || join(config ? dirname(config) : ".", ".agentdiff");
    return statSync(resolve(this.folder, store, "last-check.json"), { bigint: true, throwIfNoEntry: false })?.mtimeNs;
  }
}

export function approvableScenarios({ scenarios }: SuiteReport): SuiteReport["scenarios"] {
  const live = scenarios.filter(({ status, live_runs }) => live_runs && status !== "error");
  if (!live.length) throw new UserError("There is nothing to approve, since the check made no live run.");
  return live;
}
