import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../limits.js";
import { closedObject } from "../validate.js";

export const LOWEST_SCORE = 1;
export const HIGHEST_SCORE = 5;

export const scoreSchema = z.number().min(LOWEST_SCORE).max(HIGHEST_SCORE);

const rubricKeys = {
  rubric: z.string().trim().min(1).describe("What a good run is, in words."),
  min_score: scoreSchema.optional().describe("The mean score at which a run has done its task."),
  labelled: z.string().min(1).optional().describe("A file of examples with your own scores, to calibrate the judge."),
};

export const judgeExpectationSchema = z.preprocess(
  (value) => (typeof value === "string" ? { rubric: value } : value),
  closedObject(rubricKeys),
);

/** These keys name a model that agentdiff calls itself, and its server. */
export const endpointKeys = {
  model: z.string().min(1),
  base_url: z.url({ protocol: /^https?$/, error: "must be a URL, such as http://127.0.0.1:11434/v1" }),
  key_variable: z.string().regex(/^[A-Z_][A-Z\d_]*$/i, "must be the name of a variable, and not the key itself"),
  temperature: z.number().min(0).max(2),
  timeout: z.number().positive().max(MAX_TIMEOUT_SECONDS).describe("In seconds, for one call."),
};
export type EndpointSettings = Partial<z.infer<z.ZodObject<typeof endpointKeys>>>;

/**
 * This is the `[judge]` table. A misspelt key could send runs to the wrong server, so it is an error, not a warning.
 */
export const judgeSettingsSchema = closedObject({
  ...endpointKeys,
  repeats: z.int().min(2).max(20).describe("How many times each run is scored."),
  min_alpha: z.number().min(0).max(1).describe("The agreement at which the judge's scores count."),
  ...rubricKeys,
}).partial();

/** A run that the judge has scored stores this in `metadata.judge_scores`. */
export const judgeScoresSchema = z.object({
  model: z.string(),
  rubric_id: z.string().describe("A digest of the rubric and of who applied it."),
  transcript_id: z.string().describe("A digest of what the judge was shown."),
  scores: z.array(scoreSchema).min(2),
  reason: z.string().describe("For the lowest of them."),
  min_score: z.number(),
  min_alpha: z.number(),
  calibration: z
    .object({ labels_id: z.string(), bias: z.number(), agreement: z.number(), scores: z.array(z.array(scoreSchema)) })
    .optional(),
});

export const judgeSummarySchema = z.object({
  model: z.string(),
  score: z.object({ value: z.number(), lower: z.number(), upper: z.number() }).describe("With its 95% t interval."),
  min_score: z.number(),
  alpha: z.number().nullable().describe("Krippendorff's, between repeats. Null if every score is the same."),
  reliable: z.boolean().describe("Whether the scores count toward success."),
  explanation: z.string(),
  calibration: z.object({ examples: z.int(), bias: z.number(), agreement: z.number() }).nullable(),
  lowest: z.object({ trace_id: z.string(), score: z.number(), reason: z.string() }),
});

export type JudgeScores = z.infer<typeof judgeScoresSchema>;
export type Calibration = NonNullable<JudgeScores["calibration"]>;
export type JudgeSummary = z.infer<typeof judgeSummarySchema>;
