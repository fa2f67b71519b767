import { addInputFlags } from "../flags.js";
import { addCommand } from "../help.js";
import { type Declare, splitAtDashes } from "./declare.js";

export const declareAdd: Declare = (program, io, finish) => {
  const add = addCommand(program, "add", "setUp", 1)
    .description("make a scenario of a trace, or a test of an incident")
    .usage("[options] <name> --from FILE [--bad] [-- COMMAND... | MODULE:FUNCTION]")
    .argument("<name...>", "the name that it is to have")
    .requiredOption("--from <file>", "a trace in any format, a stored run's id, latest, or - for stdin")
    .option("--run <number>", "which run of the file, counted from 1, or its id")
    .option("--bad", "the trace must not happen again: forbid its writes")
    .option("--like <scenario>", "run the agent as this scenario does")
    .option("--keep-personal", "keep mail addresses, phone numbers and IBANs as they are")
    .option("-y, --yes", "forbid every write without asking")
    .option("--dry-run", "print the scenario, and write nothing");
  addInputFlags(add).action(async (words, flags) =>
    finish(await (await import("../commands/add.js")).add(...splitAtDashes(words, io), flags, io)),
  );
};
