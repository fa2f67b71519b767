// Applies all that a scenario expects to a run: the built-in expectations, those of packs, and the judge.

import type { Capture } from "../../capture/result/capture.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import { digestOf } from "../../core/digest.js";
import { showName } from "../../core/display.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { expectationsOf } from "../../core/schemas/expectations.js";
import type { JudgeScores } from "../../core/schemas/judge.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { hasCrashed } from "../../core/unmet.js";
import { resolvePolicy } from "../../gate/policy.js";
import { withJudgeScores } from "../../gate/runs/judge-scores.js";
import { withRealFolders } from "../../gate/runs/real-paths.js";
import type { Scenario } from "../../project/config/project.js";
import type { CustomExpectations, Packs } from "../../project/packs.js";
import { withCustomFailures, withExpectations } from "./expectations.js";
import type { Judge, JudgeOptions } from "./judge/judge.js";
import { type Rubric, rubricOf } from "./judge/rubric.js";

export class Grader {
  private judge?: Judge;
  private custom?: Promise<CustomExpectations>;
  private readonly warned = new Set<string>();

  constructor(
    private readonly environment: RunEnvironment,
    private readonly options: Omit<JudgeOptions, "root"> & { loadPacks(): Promise<Packs> },
  ) {}

  /** Estimates, in US dollars, what grading one more run will cost. */
  estimate(scenario: Scenario): number {
    return this.rubricOf(scenario) ? (this.judge?.estimate ?? 0) : 0;
  }

  rubricOf({ settings }: Scenario): Rubric | undefined {
    return rubricOf(expectationsOf(settings), this.environment.settings);
  }

  /** Throws any error that would keep a run from being graded, before a run is paid for. */
  async prepare(scenario: Scenario): Promise<void> {
    const { custom } = expectationsOf(scenario.settings);
    if (custom) (await this.customFor(scenario)).refuseUnknown(custom);
    const rubric = this.rubricOf(scenario);
    if (rubric) await (await this.judgeFor(scenario)).calibration(rubric);
  }

  /** Tells whether the scores were given with the rubric, model and labelled set that the scenario has today. */
  async areCurrent(scores: JudgeScores | undefined, scenario: Scenario): Promise<boolean> {
    const rubric = this.rubricOf(scenario);
    if (!scores || scores.rubric_id !== rubric?.id) return false;
    if (rubric.labelled === undefined) return true;
    const { readLabelled } = await import("./judge/labelled.js");
    return scores.calibration?.labels_id === digestOf(await readLabelled(rubric, scenario.root));
  }

  /** The judge is not asked if `knownScores` gives its scores for this run. */
  async grade({ trace: run, redactor }: Capture, scenario: Scenario, knownScores?: JudgeScores): Promise<AgentTrace> {
    const policy = resolvePolicy(this.environment.settings, {}, scenario.settings);
    const { expected } = policy;
    let graded = withExpectations(run, policy, (message) => this.warnOnce(`${showName(scenario.name)}: ${message}`));
    if (expected.custom && !hasCrashed(run)) {
      const custom = await this.customFor(scenario);
      graded = withCustomFailures(
        graded,
        expected,
        await custom.unmet(withRealFolders(run), expected.custom, redactor),
      );
    }
    const rubric = this.rubricOf(scenario);
    if (!rubric) return graded;
    const scores =
      knownScores ?? (await (await this.judgeFor(scenario)).score(run, this.taskOf(scenario, redactor), rubric));
    return withJudgeScores(graded, { ...scores, min_score: rubric.minScore });
  }

  private warnOnce(message: string): void {
    if (!this.warned.has(message)) this.environment.warn(message);
    this.warned.add(message);
  }

  /** The judge is given the scenario's input, since a trace with hashed prompts does not show the task. */
  private taskOf({ name, turns, user, ...scenario }: Scenario, redactor: Redactor): string | undefined {
    const input = scenario.input ?? turns?.join("\n") ?? user?.instructions;
    if (input === undefined && redactor.hashesPrompts)
      this.environment.warn(
        `The judge cannot see the task of ${showName(name)}, since prompts are hashed. Give it an input.`,
      );
    return input && redactor.text(input);
  }

  private async judgeFor({ root }: Scenario): Promise<Judge> {
    const { Judge } = await import("./judge/judge.js");
    this.judge ??= new Judge(this.environment, { ...this.options, root });
    return this.judge;
  }

  private customFor({ root }: Scenario): Promise<CustomExpectations> {
    this.custom ??= this.options.loadPacks().then((packs) => packs.loadExpectations(root, this.environment.settings));
    return this.custom;
  }
}
