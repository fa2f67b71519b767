// Asks questions on a terminal, one line for each answer.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { Interruption } from "../core/errors.js";
import { printable } from "../reporters/safe-text.js";
import type { Io } from "./io.js";

/**
 * Asks until the answer is a key of `choices`, in any case, and resolves to that key's value. It resolves to undefined
 * if the input ends first.
 */
export type Ask = <T>(question: string, choices: Readonly<Record<string, T>>) => Promise<T | undefined>;

export function canAsk(io: Io): boolean {
  return Boolean(!io.env.CI && io.stdout.isTTY && io.stdin().isTTY);
}

/** Keeps stdin open while `work` runs, so that no line is lost between two questions. */
export async function withQuestions<T>(io: Io, work: (ask: Ask) => Promise<T>): Promise<T> {
  const input = io.stdin();
  // A command that can run an agent handles Ctrl-C itself, so the signal alone would not end a question.
  const signal = io.interrupts();
  const reader = createInterface({ input: input instanceof Readable ? input : Readable.from(input), signal });
  const lines = reader[Symbol.asyncIterator]();
  const ask: Ask = async (question, choices) => {
    for (;;) {
      io.stderr.write(`${printable(question)} `);
      const { value, done } = await lines.next();
      if (signal.aborted) throw new Interruption(signal.reason);
      if (done) return undefined;
      const answer = value.trim().toLowerCase();
      if (Object.hasOwn(choices, answer)) return choices[answer];
    }
  };
  try {
    return await work(ask);
  } finally {
    reader.close();
  }
}
