import { addFormatFlag, listFlag } from "../flags.js";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

export const declareScenarios: Declare = (program, io, finish) => {
  const scenarios = addCommand(program, "scenarios", "setUp", 1)
    .description("list the project's scenarios")
    .argument("[scenario...]", "scenarios or YAML suites (default: all)")
    .option("--tag <tag>", "only the scenarios with this tag; may be repeated", listFlag)
    .option("--config <file>", "settings (default: the nearest agentdiff.toml)");
  addFormatFlag(scenarios, "terminal (default) or json").action(async (words, flags) =>
    finish(await (await import("../commands/scenarios.js")).scenarios(words, flags, io)),
  );
};
