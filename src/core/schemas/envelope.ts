import * as z from "zod";
import { wordSchema } from "../validate.js";
import { traceSchema } from "./trace.js";

export const ENVELOPE_KIND = "agentdiff_baseline_envelope";

export const modeSchema = wordSchema(["statistical", "strict"]);
export type Mode = z.infer<typeof modeSchema>;

/** An envelope is a stored baseline: the recorded runs of one scenario, oldest first. */
export const envelopeSchema = z.object({
  schema_version: z.string().nullish(),
  kind: z.literal(ENVELOPE_KIND),
  scenario: z.string().nullish(),
  mode: modeSchema.nullish().describe("With strict, only the first run counts."),
  recorded_at: z.string().nullish().describe("When the runs last changed, in ISO 8601."),
  generator_version: z.string().nullish(),
  runs: z.array(traceSchema),
  envelope: z
    .record(z.string(), z.object({ mean: z.number(), std_dev: z.number() }))
    .nullish()
    .describe("Bands for other programs to read. agentdiff computes them from the runs each time."),
});
