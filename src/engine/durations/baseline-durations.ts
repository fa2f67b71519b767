// Masks the durations that varied between a baseline's runs. Five runs may well share one by chance, which would
// otherwise make it a habit.

import { ensure } from "../../core/collections.js";
import { repliesAsAnswers } from "../../core/dialogue.js";
import { type Json, mapLeaves } from "../../core/json.js";
import { mapCompared } from "../../core/map-trace.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { isProse } from "../facts/prose.js";
import { maskDurations } from "./mask.js";
import { durationsIn, varyingPlaces } from "./places.js";
import { type Duration, lengthsOf } from "./spelling.js";

/** Only this many runs are searched, and only this many of a run's measurements are looked for in what it says. */
const MAX_RUNS = 10;
const MAX_MEASUREMENTS = 200;

/** Only the first `baselineSize` runs show what varies, so that no later run depends on another. */
export function withoutVaryingDurations(traces: readonly AgentTrace[], baselineSize: number): readonly AgentTrace[] {
  if (baselineSize < 2) return traces;
  const baseline = traces.slice(0, Math.min(baselineSize, MAX_RUNS));
  const found = new Map<AgentTrace, Duration[]>();
  const durationsOf = (run: AgentTrace): Duration[] => ensure(found, run, () => durationsIn(resultsOf(run)));
  const inResults = varyingPlaces(baseline.map(durationsOf));
  const inAnswers = varyingPlaces(baseline.map((run) => durationsIn([run.final_output, ...repliesAsAnswers(run)])));
  if (!inResults.size && !inAnswers.size) return traces;
  const isMeasured = ({ place }: Duration): boolean => inResults.has(place);

  /** A model repeats a measurement in words of its own, and may round it or change its unit. */
  const echoTest = (run: AgentTrace): ((duration: Duration) => boolean) => {
    const measured = durationsOf(run).filter(isMeasured).slice(-MAX_MEASUREMENTS);
    const values = measured.flatMap(({ text }) => lengthsOf(text));
    return ({ text }) =>
      lengthsOf(text).some((said) =>
        values.some(({ seconds }) => Math.abs(seconds - said.seconds) <= said.precision * 0.51),
      );
  };
  // What a baseline run says without having measured it is a fact, even if another run happens to measure the same.
  const facts = new Set(
    baseline.flatMap((run) => {
      const isEcho = echoTest(run);
      return durationsIn(wordsOf(run)).flatMap((duration) => (isEcho(duration) ? [] : duration.text));
    }),
  );
  return traces.map((run) => {
    const isEcho = echoTest(run);
    const isRepeated = (duration: Duration): boolean => !facts.has(duration.text) && isEcho(duration);
    return mapCompared(run, (value, part, step) => {
      if (part === "input") return mapProse(value, (text) => maskDurations(text, isRepeated));
      if (step && step.step_type !== "llm_call") return maskDurations(value, isMeasured);
      return maskDurations(value, (duration) => inAnswers.has(duration.place) || isRepeated(duration));
    });
  });
}

function resultsOf({ steps }: AgentTrace): Json[] {
  return steps.flatMap((step) => (step.step_type === "llm_call" ? [] : [step.output_payload, step.error_message]));
}

/** Returns what a run says to people: its answer, its replies, and the free text in its arguments. */
function wordsOf({ steps, final_output }: AgentTrace): Json[] {
  const words: Json[] = [final_output];
  for (const { step_type, input_payload, output_payload } of steps) {
    if (step_type === "llm_call") words.push(output_payload);
    mapProse(input_payload, (text) => words.push(text));
  }
  return words;
}

/** Other arguments, such as a timeout or a command, are never masked. */
function mapProse(input: Json, rewrite: (text: string) => Json): Json {
  return mapLeaves(input, (leaf, key) =>
    typeof leaf === "string" && /\d/.test(leaf) && isProse(key, leaf) ? rewrite(leaf) : leaf,
  );
}
