import {
  clip,
  counted,
  listed,
  showDollars,
  showDuration,
  showName,
  showNumber,
  showPercent,
} from "../../../core/display.js";
import type { RenderOptions } from "../../../reporters/options.js";
import { TerminalPage } from "../../../reporters/terminal-page.js";
import type { ScoreParts, ScoreReport } from "../schema.js";

const MAX_SCENARIOS = 15;
const MEANINGS = {
  accuracy: "a run does its task",
  consistency: "two runs both do",
  trajectory: "steps that are not wasted",
  recovery: "no error is left standing",
};

export function renderScore({ score, parts, weights, known, scenarios }: ScoreReport, options: RenderOptions): string {
  const page = new TerminalPage(options);
  const runs = scenarios.reduce((total, scenario) => total + scenario.runs, 0);
  page.heading(
    `Score: ${showScore(score)} of 100${parts.accuracy === null ? " without accuracy" : ""}, from ${counted(runs, "run")} of ${counted(scenarios.length, "scenario")}`,
  );
  page.blank();
  const entries = Object.entries(parts) as [keyof ScoreParts, number | null][];
  const ceilingText = (key: "cost_usd" | "latency_ms", show: (amount: number) => string): string => {
    const [ceiling, ...others] = new Set(scenarios.map(({ ceilings }) => ceilings[key]));
    return `within ${others.length ? "its scenario's ceiling" : show(ceiling!)}`;
  };
  const meanings = {
    ...MEANINGS,
    cost: ceilingText("cost_usd", showDollars),
    latency: ceilingText("latency_ms", showDuration),
  };
  const rows = entries.map(([part, value]) => [
    part,
    meanings[part],
    showNumber(weights[part]! * (known[part] || 1), 1),
    value === null ? "unknown" : showPercent(value),
  ]);
  page.table([["part", "", "weight", "value"], ...rows], 2);
  const unknown = entries.flatMap(([part, value]) => (value === null ? part : []));
  const partlyKnown = entries.flatMap(([part, value]) => (value !== null && known[part]! < 1 ? part : []));
  page.notes([
    ...(unknown.length
      ? [`The score leaves out ${listed(unknown, 6)}, so it compares only with one that does too.`]
      : []),
    ...(partlyKnown.length ? [`These weigh less, since only some runs record them: ${listed(partlyKnown, 6)}.`] : []),
  ]);
  if (scenarios.length < 2) return page.toString();

  const lowest = scenarios.toSorted((a, b) => (a.score ?? 101) - (b.score ?? 101)).slice(0, MAX_SCENARIOS);
  page.heading(lowest.length < scenarios.length ? `The lowest ${MAX_SCENARIOS} scenarios` : "Scenarios");
  page.table([
    ["", "runs", "accuracy", "score"],
    ...lowest.map(({ name, runs, score, parts: { accuracy } }) => [
      clip(showName(name), 40),
      showNumber(runs),
      accuracy === null ? "unknown" : showPercent(accuracy),
      score === null ? "unknown" : showScore(score),
    ]),
  ]);
  return page.toString();
}

/** The score is rounded down, so that only a perfect agent shows 100. */
function showScore(score: number): string {
  return showNumber(Math.floor(score * 10 + 1e-6) / 10, 1);
}
