import type { Command } from "commander";
import type { Alias } from "../../cli/aliases.js";
import { type Declare, splitAtDashes } from "../../cli/declarations/declare.js";
import {
  addAgentFlags,
  addFormatFlag,
  addInputFlags,
  addOutFlag,
  addRunsFlag,
  addSuiteFlags,
  countFlag,
  listFlag,
  numberFlag,
} from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";

const SOURCE = "a baseline, a result file, a folder of them, a store or a run's id";

/** agentrial has `score` under the name `ars`. */
export const aliases: Alias[] = [[["ars"], ["score"]]];

export const declare: Declare = (program, io, finish) => {
  const flamegraph = addCommand(program, "flamegraph", "analysis", 1)
    .description("show the routes that runs took, and where the failing ones turn off")
    .argument("[source...]", `${SOURCE} (default: the store)`)
    .option("--html <file>", "write it as a page");
  addInputFlags(addSourceFlags(flamegraph)).action(async (sources, flags) =>
    finish(await (await import("./flamegraph/command.js")).flamegraph(sources, flags, io)),
  );

  const score = addCommand(program, "score", "analysis", 2)
    .description("rate an agent's reliability from 0 to 100")
    .argument("[source...]", `${SOURCE} (default: the store)`)
    .option("--cost-ceiling <usd>", "what a run may cost for full marks (default: its max_cost, else 1)", numberFlag(0))
    .option("--latency-ceiling <ms>", "how long it may take (default: its max_latency_ms, else 30000)", numberFlag(0));
  addInputFlags(addSourceFlags(score)).action(async (sources, flags) =>
    finish(await (await import("./score/command.js")).score(sources, flags, io)),
  );

  const benchmark = addCommand(program, "benchmark", "analysis", 3)
    .description("set two agents' runs head to head, case by case")
    .argument("<a>", SOURCE)
    .argument("<b>", "the same, of the other agent");
  addInputFlags(addSourceFlags(benchmark)).action(async (a, b, flags) =>
    finish(await (await import("./benchmark/command.js")).benchmark([a, b], flags, io)),
  );

  const pareto = addCommand(program, "pareto", "analysis", 4)
    .description("set cost against pass rate, for several models")
    .usage("[options] --models a,b,c [scenario... | -- COMMAND...]\n       agentdiff pareto [options] SOURCE SOURCE...")
    .argument("[scenario...]", "scenarios or YAML suites (default: all); without --models, saved runs to compare")
    .option("-m, --models <names>", "run the agent with each of these in its own model's place", listFlag)
    .option("--replace <model>", "swap only the calls of this model (default: all)");
  addRunsFlag(pareto, "how many of each scenario, with each model (default: 10)");
  addOutFlag(addAgentFlags(addSuiteFlags(addSourceFlags(pareto))), "keep a result file for each model in this folder");
  pareto.action(async (words, flags) =>
    finish(await (await import("./pareto/command.js")).pareto(...splitAtDashes(words, io), flags, io)),
  );
};

function addSourceFlags(command: Command): Command {
  return addFormatFlag(command, "terminal (default) or json")
    .option("--scenario <name>", "only this one")
    .option("--last <count>", "of a store, how many of each scenario's newest runs (default: 20)", countFlag(1));
}
