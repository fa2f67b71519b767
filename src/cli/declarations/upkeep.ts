import { addFormatFlag, addStoreFlags, countFlag, numberFlag } from "../flags.js";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

export const declareUpkeepCommands: Declare = (program, io, finish) => {
  addCommand(program, "rename", "setUp", 2)
    .description("give a scenario another name, with its baseline and cassette")
    .argument("<old-scenario>", "the name that the baseline has")
    .argument("<new-scenario>", "the name that it is to have")
    .option("--config <file>", "settings (default: the nearest agentdiff.toml)")
    .action(async (oldName, newName, flags) =>
      finish(await (await import("../commands/rename.js")).rename(oldName, newName, flags, io)),
    );

  const prune = addCommand(program, "prune", "runs", 5)
    .description("delete old runs from the store")
    .option("--older-than <days>", "delete only what is older than this (default: 30)", numberFlag(0))
    .option("--keep <count>", "keep this many of each scenario's newest runs, however old (default: 20)", countFlag(0))
    .option("--dry-run", "say what would go, and delete nothing");
  addFormatFlag(addStoreFlags(prune), "terminal (default) or json").action(async (flags) =>
    finish(await (await import("../commands/prune.js")).prune(flags, io)),
  );
};
