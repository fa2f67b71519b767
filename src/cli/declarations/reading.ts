import { addFormatFlag, addInputFlags, addOutFlag, addStoreFlags, countFlag } from "../flags.js";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

export const declareReadingCommands: Declare = (program, io, finish) => {
  const list = addCommand(program, "list", "runs", 3)
    .description("list the stored runs, the newest first")
    .option("--limit <count>", "how many (default: 20)", countFlag(1));
  addFormatFlag(addStoreFlags(list), "terminal (default) or json").action(async (flags) =>
    finish(await (await import("../commands/list.js")).list(flags, io)),
  );

  const show = addCommand(program, "show", "runs", 4)
    .description("print a stored run, or what the gate learns from a baseline")
    .argument("<source>", "a run's id or its start, latest, an envelope, or a file of runs or results")
    .option("--scenario <name>", "the [scenario.NAME] whose settings apply");
  addFormatFlag(addInputFlags(show), "terminal (default) or json").action(async (path, flags) =>
    finish(await (await import("../commands/show.js")).show(path, flags, io)),
  );

  const convert = addCommand(program, "convert", "runs", 6)
    .description("print a file's runs as canonical traces, one a line")
    .argument("<file>", "a trace file, or - for stdin");
  addOutFlag(addInputFlags(convert), "write them to a file").action(async (file, flags) =>
    finish(await (await import("../commands/convert.js")).convert(file, flags, io)),
  );

  const adapters = addCommand(program, "adapters", "runs", 7)
    .description("list the trace formats, plug-ins included")
    .option("--config <file>", "the agentdiff.toml (default: the nearest)");
  addFormatFlag(adapters, "terminal (default) or json").action(async (flags) =>
    finish(await (await import("../commands/adapters.js")).adapters(flags, io)),
  );

  // The pytest fixture calls this command, which users never type.
  program
    .command("assert", { hidden: true })
    .action(async () => finish(await (await import("../commands/assert.js")).assert(io)));
  // The pytest fixture and the Vitest helper each keep one of these running.
  program
    .command("record-tests", { hidden: true })
    .action(async () => finish(await (await import("../commands/record-tests.js")).recordTests(io)));
};
