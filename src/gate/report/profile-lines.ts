// Words what a baseline's features say about the agent, for `show`: its habits, what varies, and its normal ranges.

import { counted, listed, showNumber, showValue } from "../../core/display.js";
import { type Json, valueAt } from "../../core/json.js";
import { MAX_DIVERGENCE_FROM_NEAREST, RECOVERY_RATIO } from "../../core/thresholds.js";
import { amountsOf, type Feature } from "../features/feature.js";
import { bandOf, featureRuleOf, tallyOf } from "../findings/differences.js";
import { FREE_TEXT } from "../runs/free-text.js";
import type { MeasuredRun } from "../runs/measure.js";
import { checkHabit } from "../wording/checks.js";
import { effectWordsOf } from "../wording/commands.js";
import { factPlaceOf, showFact } from "../wording/facts.js";
import { argumentLabelOf, toolLabelOf } from "../wording/phrases.js";

export type ProfileLine = [kind: "habit" | "varies" | "band", text: string];

/** Returns undefined for a feature that is not worth a line. */
export function profileLineOf(feature: Feature, baseline: readonly MeasuredRun[]): ProfileLine | undefined {
  const [name, amounts] = [toolLabelOf(feature), amountsOf(feature, baseline)];
  const { shown, known } = tallyOf(feature, baseline);
  const [least, most, inRuns] = [
    Math.min(...amounts),
    Math.max(...amounts),
    `in ${showNumber(shown)} of ${showNumber(known)} runs`,
  ];
  const success = (always: string, does: string): ProfileLine =>
    shown ? ["varies", `${does} in ${known - shown} of ${known} runs`] : ["habit", always];
  if (feature.resource) {
    const { typical, upper } = bandOf(featureRuleOf(feature), amounts);
    const { label, show } = feature.resource;
    return known && !feature.total ? ["band", `${label}: usually ${show(typical)}, at most ${show(upper)}`] : undefined;
  }
  if (feature.weight === "harmless" && feature.tool) return undefined;
  const isHabit = shown === known && known > 1;
  switch (feature.kind) {
    case "check_first":
    case "check_each":
    case "tests_last":
      return isHabit ? ["habit", checkHabit(feature)] : undefined;
    case "tests":
    case "command":
    case "destroys":
    case "folder": {
      const [subject, done] = effectWordsOf(feature);
      return isHabit ? ["habit", `${subject}: always ${done}`] : ["varies", `${subject}: ${done} ${inRuns}`];
    }
    case "fact":
      return isHabit
        ? ["habit", `${factPlaceOf(feature, feature.fact!, name)} always states ${showFact(feature.fact!)}`]
        : undefined;
    case "called":
      return shown < known ? ["varies", `${name} is called ${inRuns}`] : undefined;
    case "calls": {
      const times = least < most ? `, ${least} to ${most} times` : most === 1 ? " once" : ` ${most} times`;
      return known < baseline.length ? undefined : ["habit", `${name} is always called${times}`];
    }
    case "new_value":
      return argumentLine(feature, baseline);
    case "fails":
      return ["varies", `${name} fails ${inRuns}`];
    case "loop":
      return ["varies", `${name} repeats an identical call ${inRuns}, up to ${most} times`];
    case "sequence":
      return ["varies", `${name} is in a stagnant sequence ${inRuns}, up to ${most} times`];
    case "failed":
      return success("The task is always done", "The task is done");
    case "threw":
      return shown ? success("", "The agent ends without an error") : undefined;
    case "recovery_ratio":
      return ["band", `Recovery step ratio: under ${showNumber(RECOVERY_RATIO * Math.max(1, most))}`];
    case "distance":
      return ["band", `TDI from the nearest run: at most ${MAX_DIVERGENCE_FROM_NEAREST}`];
    case "route":
      return shown ? ["varies", "The route differs between runs"] : ["habit", "The route is always the same"];
    case "answer":
      if (shown) return ["varies", "The answer differs between runs"];
      return baseline[0]!.run.answer() ? ["habit", "The answer is always the same"] : undefined;
    default:
      return undefined;
  }
}

function argumentLine(feature: Feature, baseline: readonly MeasuredRun[]): ProfileLine {
  const counts = new Map<unknown, { value: Json | undefined; runs: number }>();
  for (const measured of baseline)
    for (const [id, step] of feature.argumentIn!(measured)?.values ?? [])
      counts.set(id, {
        value: valueAt(measured.run.inputs[step], feature.path!),
        runs: (counts.get(id)?.runs ?? 0) + 1,
      });
  if (counts.has(FREE_TEXT)) return ["varies", `${argumentLabelOf(feature)} is free text`];
  const [label, seen] = [argumentLabelOf(feature), [...counts.values()].sort((a, b) => b.runs - a.runs)];
  const renamed = new Set(baseline.flatMap(({ run }) => [...run.renames.ids.values()].map(({ text }) => text)));
  const always = seen
    .filter(({ runs }) => runs === baseline.length)
    .map(({ value }) =>
      typeof value !== "object" && renamed.has(String(value)) ? "the id that the run was given" : showValue(value, 40),
    );
  if (always.length)
    return [
      "habit",
      `${label} ${always.length === seen.length ? "is always" : "varies, but every run passes"} ${listed(always, 3)}`,
    ];
  const examples = seen.slice(0, 2).map(({ value, runs }) => `${showValue(value, 24)} in ${runs}`);
  return [
    "varies",
    `${label} has ${counted(seen.length, "value")}: ${examples.join(", ")}${seen.length > 2 ? ", …" : ""}`,
  ];
}
