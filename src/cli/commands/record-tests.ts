// Records and replays the tests of one process. Each line on stdin is a question, and gets one line on stdout.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { parseDocument } from "../../adapters/document.js";
import { questionSchema } from "../../check/in-tests/messages.js";
import { TestSession } from "../../check/in-tests/session.js";
import { validate } from "../../core/validate.js";
import { EXIT, type Io, print } from "../io.js";

export async function recordTests(io: Io): Promise<number> {
  // Ctrl-C reaches this process too, which must live until the test runner has torn its test down and closed stdin.
  io.interrupts();
  const session = new TestSession();
  try {
    for await (const line of createInterface({ input: Readable.from(io.stdin()) })) {
      const answer = await session.answer(validate(questionSchema, parseDocument(line).data));
      await print(io, [`${JSON.stringify(answer)}\n`]);
    }
  } finally {
    await session.close();
  }
  return EXIT.pass;
}
