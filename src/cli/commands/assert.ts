// Checks one assertion for the pytest fixture. The question comes as JSON on stdin, and any failure goes to stdout.

import { text } from "node:stream/consumers";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { ASSERTION_NAMES, assertionFailure } from "../../check/assertions/assertions.js";
import { subjectOf } from "../../check/assertions/subject.js";
import { trajectoryMismatch } from "../../check/assertions/trajectory.js";
import { validate } from "../../core/validate.js";
import { EXIT, type Io, print } from "../io.js";
import { workspaceOf } from "../workspace.js";

const shared = { trace: z.unknown(), settings: z.looseObject({}) };
const questionSchema = z.discriminatedUnion("assertion", [
  z.object({ ...shared, assertion: z.enum(ASSERTION_NAMES), argument: z.unknown() }),
  z.object({ ...shared, assertion: z.literal("matches"), path: z.string(), update: z.enum(["all", "new", "none"]) }),
]);

export async function assert(io: Io): Promise<number> {
  const question = validate(questionSchema, parseDocument(await text(io.stdin())).data);
  const subject = subjectOf(question.trace, question.settings, io.env, workspaceOf({}, io).warn);
  const failure =
    question.assertion === "matches"
      ? trajectoryMismatch(subject, question.path, question.update, "--update-trajectories")
      : assertionFailure(subject.runs, question.assertion, question.argument, subject.settings);
  if (failure === undefined) return EXIT.pass;
  await print(io, [`${failure}\n`]);
  return EXIT.regression;
}
