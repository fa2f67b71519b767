import { type AddOptions, addScenario } from "../../check/add/add.js";
import { UserError } from "../../core/errors.js";
import { canAsk, withQuestions } from "../ask.js";
import type { InputFlags } from "../flags.js";
import { EXIT, type Io, print } from "../io.js";
import { workspaceOf } from "../workspace.js";

interface AddFlags extends InputFlags, Omit<AddOptions, "choose" | "show"> {
  yes?: boolean;
}

export async function add(words: string[], command: string[] | undefined, flags: AddFlags, io: Io): Promise<number> {
  const mayAsk = !flags.yes && flags.from !== "-" && canAsk(io);
  const options: AddOptions = {
    ...flags,
    choose: mayAsk ? (questions) => askEach(questions, io) : undefined,
    show: (text) => print(io, [text]),
  };
  await addScenario(words, command, options, workspaceOf(flags, io));
  return EXIT.pass;
}

function askEach(questions: readonly string[], io: Io): Promise<boolean[]> {
  return withQuestions(io, async (ask) => {
    const answers: boolean[] = [];
    for (const question of questions) {
      const answer = await ask(`${question} [Y/n]`, { "": true, y: true, yes: true, n: false, no: false });
      if (answer === undefined)
        throw new UserError("No answer came, so nothing is written. To forbid every write, add --yes.");
      answers.push(answer);
    }
    return answers;
  });
}
