// Reads the examples that the user has scored, and measures how far the judge agrees with them.
import { relative, resolve } from "node:path";
import * as z from "zod";
import { loadDocument } from "../../../adapters/load.js";
import { digestOf } from "../../../core/digest.js";
import { counted, showNumber } from "../../../core/display.js";
import { UserError, withErrorPlace } from "../../../core/errors.js";
import type { Json } from "../../../core/json.js";
import { type Calibration, scoreSchema } from "../../../core/schemas/judge.js";
import { krippendorffAlpha } from "../../../core/statistics/agreement.js";
import { mean } from "../../../core/statistics/summary.js";
import { closedObject, validate } from "../../../core/validate.js";
import { biasCorrected } from "../../../gate/runs/judge-scores.js";
import type { Transcript } from "./question.js";
import type { Rubric } from "./rubric.js";

const MIN_EXAMPLES = 4;
const MAX_EXAMPLES = 200;

const requiredJson = z.custom<Json>((value) => value !== undefined, "is missing");
const exampleSchema = closedObject({
  input: requiredJson,
  tool_calls: z.array(requiredJson).optional(),
  output: requiredJson,
  score: scoreSchema,
  note: z.string().optional(),
});

export interface Example {
  transcript: Transcript;
  label: number;
}

/** Reads the rubric's labelled set, which it must have. */
export async function readLabelled({ labelled, minScore }: Rubric, root: string): Promise<Example[]> {
  const path = relative(".", resolve(root, labelled!));
  const { data, lineNumbers } = await loadDocument(path);
  return withErrorPlace(path, () => {
    const items = [data].flat();
    if (items.length < MIN_EXAMPLES || items.length > MAX_EXAMPLES)
      throw new UserError(`it has ${counted(items.length, "example")}. Give ${MIN_EXAMPLES} to ${MAX_EXAMPLES}.`);
    const examples = items.map((item, i) => {
      const place = lineNumbers ? `line ${lineNumbers[i]}` : `example ${i + 1}`;
      const { input, tool_calls = [], output, score } = withErrorPlace(place, () => validate(exampleSchema, item));
      return { transcript: { task: input, tool_calls, answer: output }, label: score };
    });
    if (new Set(examples.map(({ label }) => label >= minScore)).size < 2)
      throw new UserError(`it needs both examples that score under ${showNumber(minScore)} and some that do not.`);
    return examples;
  });
}

/** `scores` holds the judge's repeated scores of each example. */
export function calibrationOf(examples: readonly Example[], scores: number[][]): Calibration {
  const labels = examples.map(({ label }) => label);
  const means = scores.map(mean);
  const bias = mean(means) - mean(labels);
  const agreement = krippendorffAlpha(labels.map((label, i) => [label, biasCorrected(means[i]!, bias)]))!;
  return { labels_id: digestOf(examples), bias, agreement, scores };
}
