import { Option } from "commander";
import { addAgentFlags, addFormatFlag, addOutFlag, addRunsFlag, addSuiteFlags, numberFlag } from "../flags.js";
import { addCommand } from "../help.js";
import { type Declare, splitAtDashes } from "./declare.js";

export const declareAgentCommands: Declare = (program, io, finish) => {
  const record = addCommand(program, "record", "everyday", 2)
    .description("run an agent a few times, and keep the runs as a baseline")
    .usage("[options] [scenario...] [-- COMMAND... | MODULE:FUNCTION | --from FILE...]")
    .argument("[scenario...]", "scenarios or YAML suites (default: all); with a command or files, the one to name it")
    .option("--from <file...>", "saved traces, envelopes, results or run ids, oldest first")
    .option("--top-up", "keep the baseline's runs, and make only those that it lacks")
    .option("--fresh", "do not go on from the runs of a record that was cut short")
    .option("--name <name>", "the agent's name, and the scenario's if that has none");
  addRunsFlag(record, "how many (default: 5); with --from, keep only the newest");
  addOutFlag(addAgentFlags(addSuiteFlags(record)), "where to write it (default: baselines/SCENARIO.envelope.json)");
  record.action(async (words, flags) =>
    finish(await (await import("../commands/record.js")).record(...splitAtDashes(words, io), flags, io)),
  );

  const run = addCommand(program, "run", "runs", 1)
    .description("run scenarios many times and show their pass rates, or store a run of a command")
    .usage("[options] [scenario... | -- COMMAND... | MODULE:FUNCTION]")
    .argument("[scenario...]", "scenarios or YAML suites (default: all)")
    .addOption(
      new Option(
        "-t, --threshold <rate>",
        "the pass rate that each must reach (default: 0.85; 1 for a command)",
      ).argParser(numberFlag(0, 1)),
    )
    .option("--name <name>", "the name of a command's agent")
    .option("--judge", "have a model score every run, by the scenario's rubric or a general one")
    .addOption(new Option("--judge-model <name>", "which model (default: gpt-4o-mini)").implies({ judge: true }))
    .option("--flamegraph", "also show the routes that the runs took")
    .option("--html <file>", "write that flame graph as a page");
  addRunsFlag(run, "how many of each (default: 10; 1 of a command)");
  addOutFlag(addAgentFlags(addSuiteFlags(run)), "also write the results, with their runs, to a file");
  addFormatFlag(run, "terminal (default) or json").action(async (words, flags) =>
    finish(await (await import("../commands/run.js")).run(...splitAtDashes(words, io), flags, io)),
  );

  const replay = addCommand(program, "replay", "runs", 2)
    .description("print a recording, or run the agent again on it, offline")
    .usage("[options] <recording> [--rerun | -- COMMAND... | MODULE:FUNCTION]")
    .argument("<recording...>", "a scenario, a baseline, a run's id or its start, or latest")
    .option("--rerun", "run the scenario's command, or else the one that was recorded")
    .option("--live-on-miss", "go live from the first request that changed, and store the new run")
    .addHelpText("after", "\nThe recording answers HTTP, MCP and wrapped calls. The code of other tools really runs.");
  addFormatFlag(addAgentFlags(replay), "terminal (default) or json").action(async (words, flags) =>
    finish(await (await import("../commands/replay.js")).replay(...splitAtDashes(words, io), flags, io)),
  );
};
