// Lets a `record` or `check` that was cut short go on from the runs that it has paid for.

import type { RecordedRun } from "../../capture/result/finished-cassette.js";
import { LateWorkError } from "../../capture/service/late-work.js";
import { digestOf } from "../../core/digest.js";
import { counted, showName } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { undefinedIfUserError } from "../../core/errors.js";
import { withCosts } from "../../core/pricing/costs.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { failureMarker, hasFailed } from "../../engine/failures.js";
import type { Scenario } from "../../project/config/project.js";
import type { WorkingFiles } from "../../project/git/working-files.js";
import { isAlive } from "../../project/store/lock.js";
import { readRecording } from "../../project/store/recordings.js";
import { storedRunPaths } from "../../project/store/runs.js";
import { type Progress, ProgressFile } from "../../project/store/unfinished.js";
import type { Runner } from "./runner.js";
import { canAllReplay, FileWatch, launchDigestOf, whatChanged } from "./same-agent.js";

/** A provider may change its model any day, so older runs are not mixed with new ones. */
const MAX_AGE_MS = 24 * 3600 * 1000;
/** A shell sets these variables anew for each command or window, so they say nothing of the agent. */
const SHELL_VARIABLE =
  /^(?:_|SHLVL|(?:OLD)?PWD|TERM.*|COLUMNS|LINES|SSH_.*|TMUX.*|WINDOWID|XDG_SESSION_.*|VSCODE_.*|npm_.*)$/;
/** These variables say where requests go, which a replay cannot show. */
const ROUTE_VARIABLE = /(?:BASE_URL|API_BASE|API_URL|ENDPOINT|_HOST|REGION)$/;

interface Options {
  command: "record" | "check";
  store: string;
  files: WorkingFiles;
  /** If this is true, no earlier run is resumed. */
  isFresh?: boolean;
  tell(line: string): void;
}

/** The paid runs of one command. */
export class PaidRuns {
  readonly watch: FileWatch;
  private readonly opened: ResumedRuns[] = [];
  private paths?: Map<string, string>;

  constructor(
    private readonly runner: Runner,
    private readonly options: Options,
  ) {
    this.watch = new FileWatch(options.files);
  }

  /** Opens a scenario's runs. Earlier ones are resumed only if they had the same `context`, such as the baseline. */
  async resume(scenario: Scenario, context?: unknown): Promise<ResumedRuns> {
    const [{ command, store, isFresh, tell }, code] = [this.options, this.watch.start];
    const { env, settings } = this.runner.environment;
    const file = new ProgressFile(store, command, scenario.name);
    const { sample_runs, ...own } = scenario.settings;
    const { capture, redaction, judge, compare } = settings;
    const started: Progress = {
      purpose: digestOf([
        launchDigestOf(scenario),
        scenario.cwd,
        scenario.timeout,
        own,
        capture,
        redaction,
        judge,
        compare,
        context,
        variablesIn({ ...dotenvIn(scenario.cwd), ...env }, (name) => ROUTE_VARIABLE.test(name)),
      ]),
      code,
      variables: digestOf(variablesIn(env, (name) => !SHELL_VARIABLE.test(name))),
      started_at: Date.now(),
      pid: process.pid,
      runs: [],
    };
    const earlier = isFresh ? undefined : await file.read();
    const kept = earlier && (await this.resumableRuns(earlier, started, scenario));
    if (kept)
      tell(
        `${showName(scenario.name)}: going on from ${counted(kept.length, "run")} of a ${command} that was cut short`,
      );
    const progress = kept ? { ...earlier, code, pid: process.pid } : started;
    this.opened.push(new ResumedRuns(scenario, this.runner, this.watch, file, progress, kept ?? []));
    return this.opened.at(-1)!;
  }

  /** Forgets each scenario's progress, so that the next command makes its own runs, unless `isKept` is true for it. */
  end(isKept: (scenario: string) => boolean): void {
    const kept = this.opened.filter(({ scenario }) => isKept(scenario.name));
    for (const one of this.opened) if (!kept.includes(one)) one.file.remove();
    if (kept.some(({ progress }) => progress.runs.length))
      this.options.tell(
        "The runs so far are kept. For a day, the same command goes on from them if the agent is unchanged.",
      );
  }

  private async resumableRuns(
    earlier: Progress,
    now: Progress,
    scenario: Scenario,
  ): Promise<RecordedRun[] | undefined> {
    const age = now.started_at - earlier.started_at;
    const isUnderWay = earlier.pid !== process.pid && isAlive(earlier.pid);
    if (earlier.purpose !== now.purpose || age < 0 || age > MAX_AGE_MS || isUnderWay) return undefined;
    const runs = await this.loadStored(earlier);
    if (!runs?.length) return undefined;
    // A failure may have had a cause that has since been mended, such as a database that was down.
    const mark = failureMarker(this.runner.environment.settings.compare?.error_pattern);
    const failed = runs.findLast(({ trace }) => trace.success === false || trace.steps.map(mark).some(hasFailed));
    const cassettes = [...new Set([runs.at(-1)!, failed ?? runs.at(-1)!])].map(({ cassette }) => cassette);
    const hasOtherVariables = earlier.variables !== now.variables;
    const earlierRuns = {
      code: earlier.code,
      cassettes,
      replay: failed || hasOtherVariables ? "exact" : "always",
    } as const;
    const change =
      hasOtherVariables && !canAllReplay(cassettes)
        ? "The environment has changed since."
        : await whatChanged(scenario, earlierRuns, this.options.files, this.runner);
    if (!change) return runs;
    this.options.tell(
      `${showName(scenario.name)}: starting anew, without the ${counted(runs.length, "run")} of before. ${change}`,
    );
    return undefined;
  }

  /** Loads the earlier runs. It gives nothing if any is gone, since the rest may be a biased sample. */
  private async loadStored({ runs }: Progress): Promise<RecordedRun[] | undefined> {
    this.paths ??= storedRunPaths(this.options.store);
    const made: RecordedRun[] = [];
    for (const { id, period } of runs) {
      const path = this.paths.get(id);
      const recording = path && (await readRecording(path, {}).catch(undefinedIfUserError));
      if (!recording) return undefined;
      made.push({
        trace: withCosts(recording.trace, this.runner.environment.settings.pricing),
        cassette: recording.cassette!,
        period,
      });
    }
    return made;
  }
}

/** One scenario's runs: first those that are paid for, in the order in which they were made, and then new ones. */
export class ResumedRuns {
  private controlsTaken = 0;
  private saved: Promise<void> = Promise.resolve();

  constructor(
    readonly scenario: Scenario,
    private readonly runner: Runner,
    private readonly watch: FileWatch,
    readonly file: ProgressFile,
    readonly progress: Progress,
    /** The paid runs that have not been taken yet. */
    readonly waiting: RecordedRun[],
  ) {}

  /** Takes up to `count` of the paid runs, and has the runner make the rest. */
  async live(count: number, options: { estimate?: number; total?: number } = {}): Promise<AgentTrace[]> {
    const { runner, scenario, progress } = this;
    const kept = this.waiting.splice(0, count);
    for (const run of kept) runner.addToSeries(scenario, run);
    const onRun = ({ trace, period }: RecordedRun): Promise<void> => {
      progress.runs.push({ id: trace.trace_id, period });
      progress.code = this.watch.afterRun();
      return this.save();
    };
    try {
      const made =
        kept.length < count
          ? await runner.live(scenario, count - kept.length, { total: count, ...options, onRun })
          : [];
      return [...kept.map(({ trace }) => trace), ...made];
    } catch (error) {
      if (error instanceof LateWorkError) {
        progress.runs = [];
        await this.save();
      }
      throw error;
    }
  }

  /** Gives the next run of the control with this description. `make` is called only if no paid run is left. */
  async control(description: string, make: () => Promise<AgentTrace | undefined>): Promise<AgentTrace | undefined> {
    const { file, progress } = this;
    if (progress.control?.description !== description) progress.control = { description, runs: 0 };
    const { control } = progress;
    const kept =
      this.controlsTaken++ < control.runs &&
      (await file.readControl(this.controlsTaken - 1).catch(undefinedIfUserError));
    const run = kept || (await make());
    if (run && !kept) await this.save(() => file.writeControl(control.runs++, run));
    return run;
  }

  /** Runs may end at once, and their writes must not overtake each other. */
  private save(first?: () => Promise<void>): Promise<void> {
    this.saved = this.saved.then(first).then(() => this.file.write(this.progress));
    return this.saved;
  }
}

function variablesIn(env: Environment, isWanted: (name: string) => boolean): unknown {
  return Object.entries(env)
    .filter(([name]) => isWanted(name))
    .sort();
}
