import * as z from "zod";
import { judgeSummarySchema } from "../../core/schemas/judge.js";
import { runStatisticsSchema } from "../../core/schemas/report.js";
import { PUBLICATION_KIND } from "../../core/schemas/stored-run.js";
import { type AgentTrace, traceSchema } from "../../core/schemas/trace.js";

const status = z.enum(["pass", "inconclusive", "fail"]);
const score = z.number().describe("The reliability score, with its default ceilings.");

const scenarioFigures = z.object({
  status,
  score,
  statistics: runStatisticsSchema.omit({ multi_agent: true }),
  cost_per_correct_usd: z.number().nullable(),
  judge: judgeSummarySchema.pick({ score: true, alpha: true, reliable: true }).nullable(),
});

const suiteFigures = z.object({
  status,
  score,
  runs: z.int(),
  pass_rate: z
    .object({ value: z.number(), lower: z.number(), upper: z.number() })
    .describe("Each scenario weighs alike."),
});

export const publicationSchema = z.object({
  kind: z.literal(PUBLICATION_KIND),
  schema_version: z.string(),
  sha256: z.string().describe("Of all the rest but the signature, in the canonical form of RFC 8785."),
  signature: z.string().optional().describe("Ed25519, of the 64 characters of sha256, in base64."),
  public_key: z.string().optional().describe("The signer's, as SPKI in base64."),
  agent: z.string(),
  agent_version: z.string().nullable(),
  recorded_at: z.string(),
  generator: z.string(),
  figures: suiteFigures,
  scenarios: z
    .array(
      z.object({
        name: z.string(),
        threshold: z.number().min(0).max(1),
        figures: scenarioFigures,
        runs: z.array(traceSchema as unknown as z.ZodType<AgentTrace>).min(1),
      }),
    )
    .min(1),
});

/** `publish` and `verify` print this. */
export const verificationSchema = z.object({
  kind: z.literal("agentdiff_verification"),
  schema_version: z.string(),
  status: z.enum(["pass", "fail"]).describe("Of the file, and not of the agent."),
  passed: z.boolean(),
  summary: z.string(),
  file: z.string(),
  sha256: z.string(),
  signer: z.string().nullable().describe("The SHA-256 of the public key, if its signature holds."),
  checks: z.array(
    z.object({ name: z.enum(["hash", "signature", "figures"]), passed: z.boolean(), message: z.string() }),
  ),
  agent: z.string(),
  agent_version: z.string().nullable(),
  figures: suiteFigures.describe("As the runs give them."),
});

export type Publication = z.infer<typeof publicationSchema>;
export type ScenarioFigures = z.infer<typeof scenarioFigures>;
export type SuiteFigures = z.infer<typeof suiteFigures>;
export type Verification = z.infer<typeof verificationSchema>;
