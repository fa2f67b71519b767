import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type AddOptions, addScenario } from "../../check/add/add.js";
import { UserError } from "../../core/errors.js";
import { printable } from "../../reporters/safe-text.js";
import type { InputFlags } from "../flags.js";
import { EXIT, type Io, print } from "../io.js";
import { workspaceOf } from "../workspace.js";

interface AddFlags extends InputFlags, Omit<AddOptions, "choose" | "show"> {
  yes?: boolean;
}

export async function add(words: string[], command: string[] | undefined, flags: AddFlags, io: Io): Promise<number> {
  const mayAsk = !flags.yes && flags.from !== "-" && !io.env.CI && io.stdout.isTTY && io.stdin().isTTY;
  const options: AddOptions = {
    ...flags,
    choose: mayAsk ? (questions) => askEach(questions, io) : undefined,
    show: (text) => print(io, [text]),
  };
  await addScenario(words, command, options, workspaceOf(flags, io));
  return EXIT.pass;
}

async function askEach(questions: readonly string[], io: Io): Promise<boolean[]> {
  const input = io.stdin();
  const reader = createInterface({ input: input instanceof Readable ? input : Readable.from(input) });
  const lines = reader[Symbol.asyncIterator]();
  const answers: boolean[] = [];
  try {
    while (answers.length < questions.length) {
      io.stderr.write(`${printable(questions[answers.length]!)} [Y/n] `);
      const { value, done } = await lines.next();
      if (done) throw new UserError("No answer came, so nothing is written. To forbid every write, add --yes.");
      if (/^(?:y|yes|n|no|)$/i.test(value.trim())) answers.push(!/^\s*n/i.test(value));
    }
    return answers;
  } finally {
    reader.close();
  }
}
