import type { Run } from "../../engine/run.js";
import { minBy } from "../../model/collections.js";
import { showPercentChange } from "../../model/wording.js";
import { predictionBound } from "../../stats/intervals.js";
import { mean } from "../../stats/summary.js";
import { COST, perStep, type Spend, TOKENS } from "../spend.js";
import { COST_BAND } from "../thresholds.js";
import { type Group, inNew, type Trait, valuesOf } from "./trait.js";

/** An upper band: a prediction bound at `level` on a log scale, and at least `leastRise` times the usual amount. */
interface Band {
  level: number;
  leastRise: number;
  /** And at least this much above it, so that two steps in place of one are no alarm. */
  leastGap?: number;
}

export function logAmounts(spend: Spend, runs: readonly Run[]): number[] {
  return runs.map((run) => Math.log(spend.of(run) || Number.NaN));
}

/** Cost, latency and length are skewed and change by factors, so they are judged on a log scale. */
class Measure {
  readonly logs: number[];

  constructor(
    private readonly spend: Spend,
    private readonly band: Band,
    runs: readonly Run[],
  ) {
    this.logs = logAmounts(spend, runs);
  }

  centre(group: Group): number {
    return mean(valuesOf(this.logs, group));
  }

  /** The band at its narrowest. A rise of exactly the least amount is within it. */
  floor(usual: Group): number {
    const amount = Math.exp(this.centre(usual));
    return Math.log(Math.max(amount * this.band.leastRise, amount + (this.band.leastGap ?? 0))) + 1e-9;
  }

  bound(usual: Group): number {
    return Math.max(this.floor(usual), predictionBound(valuesOf(this.logs, usual), this.band.level));
  }

  isOver(run: number, usual: Group): boolean {
    return this.logs[run]! > this.floor(usual) && this.logs[run]! > this.bound(usual);
  }

  change(usual: Group, fresh: Group): string {
    const [before, after] = [this.centre(usual), this.centre(fresh)];
    return `${this.spend.label}: ${this.show(before)} -> ${this.show(after)} (${showPercentChange(100 * Math.expm1(after - before))})`;
  }

  show(log: number): string {
    return this.spend.show(Math.exp(log));
  }
}

/**
 * A run's total hides a dearer model or a longer prompt when the route varies, and cost hides more tokens when caching
 * varies. So a rise in the total may also be told from chance by cost a step, or by tokens.
 */
export function costTrait(spend: Spend, runs: readonly Run[]): Trait {
  const sideViews = [perStep(spend), ...(spend === COST && runs.every(TOKENS.of) ? [TOKENS] : [])];
  return resourceTrait("cost_spike", spend, COST_BAND, runs, sideViews);
}

export function resourceTrait(
  code: Trait["code"],
  spend: Spend,
  band: Band,
  runs: readonly Run[],
  sideViews: readonly Spend[] = [],
): Trait {
  const total = new Measure(spend, band, runs);
  const views = [total, ...sideViews.map((view) => new Measure(view, band, runs))];
  const features = views.map(({ logs }) => ({ values: logs, side: "greater" as const }));
  const isUp = (view: Measure, run: number, usual: Group): boolean => view.logs[run]! > view.floor(usual);
  const amount = (log: number): number => Number(Math.exp(log).toPrecision(6));
  return {
    code,
    features,
    breaks: (run, usual) => isUp(total, run, usual) && views.some((view) => view.isOver(run, usual)),
    gravity: (run, usual) => Math.exp(total.logs[run]! - total.centre(usual)),
    suspicions: (run, usual) => features.filter((_, k) => isUp(views[k]!, run, usual)),
    matters: (usual, fresh) => total.centre(fresh) > total.centre(usual),
    isLarge: (usual, fresh) => total.centre(fresh) > total.floor(usual),
    describe(usual, fresh) {
      const countOver = (view: Measure): number => fresh.filter((run) => view.isOver(run, usual)).length;
      const clearest = minBy(views, (view) => -countOver(view))!;
      const changes = [...new Set([total, clearest])].map((view) => view.change(usual, fresh)).join(". ");
      const over = countOver(clearest);
      const where = over
        ? `, over the baseline's band of ${clearest.show(clearest.bound(usual))} ${inNew(over, fresh.length)}`
        : "";
      const actual = amount(total.centre(fresh));
      const limit = amount(over && clearest === total ? total.bound(usual) : total.floor(usual));
      return { message: changes + where, old_value: amount(total.centre(usual)), new_value: actual, limit, actual };
    },
    band: (usual) => ({ measure: spend.key, usual: amount(total.centre(usual)), upper: amount(total.bound(usual)) }),
    learned: (usual) => ({
      kind: "band",
      text: `${spend.label}: usually ${total.show(total.centre(usual))}, at most ${total.show(total.bound(usual))}`,
    }),
  };
}
