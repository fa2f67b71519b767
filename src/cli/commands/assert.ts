// Answers one question from the pytest fixture: JSON on stdin, any shortfall on stdout.
import { text } from "node:stream/consumers";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { ASSERTION_NAMES, shortfallOf } from "../../check/assertions/assertions.js";
import { subjectOf } from "../../check/assertions/subject.js";
import { mismatchOf } from "../../check/assertions/trajectory.js";
import { validate } from "../../core/validate.js";
import { EXIT, type Io, print, warner } from "../io.js";

const shared = { trace: z.unknown(), settings: z.looseObject({}) };
const questionSchema = z.discriminatedUnion("assertion", [
  z.object({ ...shared, assertion: z.enum(ASSERTION_NAMES), argument: z.unknown() }),
  z.object({ ...shared, assertion: z.literal("matches"), path: z.string(), update: z.enum(["all", "new", "none"]) }),
]);

export async function assert(io: Io): Promise<number> {
  const question = validate(questionSchema, parseDocument(await text(io.stdin())).data);
  const subject = subjectOf(question.trace, question.settings, io.env, warner(io));
  const shortfall =
    question.assertion === "matches"
      ? mismatchOf(subject, question.path, question.update, "--update-trajectories")
      : shortfallOf(subject.runs, question.assertion, question.argument, subject.settings);
  if (shortfall === undefined) return EXIT.pass;
  await print(io, [`${shortfall}\n`]);
  return EXIT.regression;
}
