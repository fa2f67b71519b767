// What a test runner's process and its recorder say to each other, as one line of JSON each way.
import * as z from "zod";
import type { AttachSettings } from "../../capture/hooks/settings.js";

const env = z.record(z.string(), z.string());
const update = z.enum(["all", "new", "none"]);

const beginSchema = z.object({
  ask: z.literal("begin"),
  file: z.string(),
  name: z.string(),
  /** This command runs the one test. */
  command: z.array(z.string()).min(1),
  /** This is the folder of the test runner's project. */
  cwd: z.string(),
  env,
  update,
  /** This is the test runner's flag for an update. */
  flag: z.string(),
});
export type Begin = z.infer<typeof beginSchema>;

const endSchema = z.object({
  ask: z.literal("end"),
  /** A test is `unrelated` if it turned out not to use agentdiff. */
  outcome: z.enum(["passed", "failed", "unrelated"]),
  env,
});
export type End = z.infer<typeof endSchema>;

export const questionSchema = z.discriminatedUnion("ask", [
  z.object({ ask: z.literal("hooks") }),
  z.object({ ask: z.literal("stand-ins"), files: z.array(z.string()), cwd: z.string(), env, update }),
  beginSchema,
  // This asks what has gone wrong so far in the test that is under way.
  z.object({ ask: z.literal("status") }),
  endSchema,
]);
export type Question = z.infer<typeof questionSchema>;

export interface Answer {
  /** The test fails with this message. */
  failure?: string;
  /** This is worth showing if the test fails by itself. */
  note?: string;
  warnings?: string[];
  /** A test that begins without these is not recorded. */
  settings?: AttachSettings;
  /** These are the stand-ins for each test file. */
  stand_ins?: Record<string, Record<string, string | undefined>>;
  /** This folder holds the hooks for Python. */
  python_hooks?: string;
}
