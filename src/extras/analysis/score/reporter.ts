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
/** These parts keep their whole weight in the range that is shown where some runs do not record them. */
const BY_SUCCESS = ["accuracy", "consistency"];
const MEANINGS = {
  accuracy: "a run does its task",
  consistency: "two runs both do",
  trajectory: "steps that are not wasted",
  recovery: "no error is left standing",
};

export function renderScore(report: ScoreReport, options: RenderOptions): string {
  const { range, parts, weights, known, scenarios } = report;
  const page = new TerminalPage(options);
  const runs = scenarios.reduce((total, scenario) => total + scenario.runs, 0);
  page.heading(
    `Score: ${parts.accuracy === null ? "unknown" : `${scoreText(report)} of 100`}, from ${counted(runs, "run")} of ${counted(scenarios.length, "scenario")}`,
  );
  if (range) {
    const gap =
      parts.accuracy === null
        ? "No run records whether it did its task"
        : "Some runs do not record whether they did their task";
    page.paragraph(
      `${gap}. The score is ${showScore(range.lower)} if they all failed, and ${showScore(range.upper)} if they all passed. ` +
        'To grade them, give the scenario "expected" in agentdiff.toml.',
    );
  }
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
    showNumber(weights[part]! * (BY_SUCCESS.includes(part) ? 1 : known[part] || 1), 1),
    value === null ? "unknown" : showPercent(value),
  ]);
  page.table([["part", "", "weight", "value"], ...rows], 2);
  const others = entries.filter(([part]) => !BY_SUCCESS.includes(part));
  const unknown = others.flatMap(([part, value]) => (value === null ? part : []));
  const partlyKnown = others.flatMap(([part, value]) => (value !== null && known[part]! < 1 ? part : []));
  page.notes([
    ...(unknown.length
      ? [`The score leaves out ${listed(unknown, 6)}, so it compares only with one that does too.`]
      : []),
    ...(partlyKnown.length ? [`These weigh less, since only some runs record them: ${listed(partlyKnown, 6)}.`] : []),
  ]);
  if (scenarios.length < 2) return page.toString();

  const lowest = scenarios
    .toSorted((a, b) => (a.range?.upper ?? a.score!) - (b.range?.upper ?? b.score!))
    .slice(0, MAX_SCENARIOS);
  page.heading(lowest.length < scenarios.length ? `The lowest ${MAX_SCENARIOS} scenarios` : "Scenarios");
  page.table([
    ["", "runs", "accuracy", "score"],
    ...lowest.map((one) => [
      clip(showName(one.name), 40),
      showNumber(one.runs),
      one.parts.accuracy === null ? "unknown" : showPercent(one.parts.accuracy),
      scoreText(one),
    ]),
  ]);
  return page.toString();
}

function scoreText({ score, range }: Pick<ScoreReport["scenarios"][number], "score" | "range">): string {
  return range ? `${showScore(range.lower)} to ${showScore(range.upper)}` : showScore(score!);
}

/** The score is rounded down, so that only a perfect agent shows 100. */
function showScore(score: number): string {
  return showNumber(Math.floor(score * 10 + 1e-6) / 10, 1);
}
