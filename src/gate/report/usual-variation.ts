// Tells the differences between two runs that mean something from those that the baseline's own runs show too.

import { ensure, groupBy } from "../../core/collections.js";
import { formatPath, type Json, type JsonPath, stringifyJson, valueAt } from "../../core/json.js";
import { type Change, inputChanges, outputChanges } from "../../engine/changes.js";
import { hasFailed } from "../../engine/failures.js";
import type { Pairing } from "../../engine/pairing.js";
import { type Run, sameError, sameOutput } from "../../engine/run.js";
import { type AlignedStep, isMatch } from "../../engine/step-diffs.js";
import { isFreeText } from "../runs/free-text.js";

type Part = "input" | "output";

export class UsualVariation {
  private readonly stepsByName = new Map<Run, Map<string, number[]>>();
  private readonly varying = new Map<string, boolean>();

  constructor(
    private readonly pairing: Pairing,
    private readonly baseline: readonly Run[],
  ) {}

  /** Whether the agent acts otherwise in this row than in any baseline run, in more than its wording. */
  isNewAction(row: AlignedStep): boolean {
    const [{ a, b }, { idx_a: i, idx_b: j, step_name: name }] = [this.pairing, row];
    if (isMatch(row)) return false;
    const isNewFailure =
      j !== null &&
      hasFailed(b.steps[j]!) &&
      (i === null || !sameError(a, i, b, j)) &&
      (this.baseline.length === 1 || !this.baseline.some((run) => this.failsIn(run, name)));
    if (isNewFailure) return true;
    if ((row.candidate_step ?? row.baseline_step)!.step_type === "llm_call") return false;
    return i === null || j === null ? !this.isOptional(row) : this.newArguments(row).length > 0;
  }

  /** Whether some baseline run has as few steps of this name as the candidate, and some has as many. */
  isOptional({ step_name: name }: AlignedStep): boolean {
    if (this.baseline.length === 1) return false;
    const count = this.stepsIn(this.pairing.b, name).length;
    const counts = this.baseline.map((run) => this.stepsIn(run, name).length);
    const isAlwaysAlike = counts.every((other) => other === counts[0]);
    return !isAlwaysAlike && counts.some((other) => other <= count) && counts.some((other) => other >= count);
  }

  /** Lists a row's changed arguments, without free text and without those that vary in the baseline. */
  newArguments({ idx_a: i, idx_b: j, step_name: name }: AlignedStep): Change[] {
    const { a, b } = this.pairing;
    if (i === null || j === null || a.call[i] === b.call[j]) return [];
    const isWording = ({ path, before, after }: Change): boolean =>
      [before, after].every((value) => isFreeText(String(path.at(-1)), value, b.access(j)));
    return inputChanges(a, i, b, j).filter((change) => !isWording(change) && !this.varies(name, "input", change.path));
  }

  /** Lists the changes in a tool's result, without those that vary in the baseline. */
  newResults({ idx_a: i, idx_b: j, step_name: name }: AlignedStep): Change[] {
    const { a, b } = this.pairing;
    if (i === null || j === null || !b.isTool(j) || sameOutput(a, i, b, j)) return [];
    return outputChanges(a, i, b, j).filter(({ path }) => !this.varies(name, "output", path));
  }

  private stepsIn(run: Run, name: string): number[] {
    const byName = ensure(this.stepsByName, run, () => groupBy(run.steps.keys(), (step) => run.steps[step]!.name));
    return byName.get(name) ?? [];
  }

  private failsIn(run: Run, name: string): boolean {
    return this.stepsIn(run, name).some((step) => hasFailed(run.steps[step]!));
  }

  private varies(name: string, part: Part, path: JsonPath): boolean {
    if (this.baseline.length === 1) return false;
    const valueIn = (run: Run, step: number): Json =>
      valueAt(part === "input" ? run.shownInput(step) : run.shownOutput(step), path) ?? null;
    return ensure(this.varying, stringifyJson([name, part, formatPath(path)]), () => {
      const eachRun = this.baseline.map((run) =>
        this.stepsIn(run, name).map((step) => stringifyJson(valueIn(run, step))),
      );
      return new Set(eachRun.flatMap((values) => (values.length ? [...new Set(values)].sort().join() : []))).size > 1;
    });
  }
}
