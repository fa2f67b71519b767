import type { Command } from "commander";
import type { Declare } from "../../cli/declarations/declare.js";
import { addGateFlags } from "../../cli/declarations/gate.js";
import { addFormatFlag, addInputFlags, countFlag, listFlag } from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";

const SOURCES = "baselines, result files, traces or stores (default: baselines/ and the store)";

export const declare: Declare = (program, io, finish) => {
  const prompt = addCommand(program, "prompt", "analysis", 5).description(
    "list the versions of a prompt, and test one against another",
  );
  const load = (): Promise<typeof import("./command.js")> => import("./command.js");

  const track = prompt
    .command("track")
    .description("keep and number the prompts in files or in runs")
    .argument("[file...]", `text files, or ${SOURCES}`)
    .option("--tag <name>", "name the version; may be repeated", listFlag);
  addPromptFlags(track).action(async (words, flags) => finish(await (await load()).track(words, flags, io)));

  const list = prompt
    .command("list")
    .description("list the tracked versions, and those in runs")
    .argument("[source...]", SOURCES);
  addPromptFlags(list).action(async (sources, flags) => finish(await (await load()).list(sources, flags, io)));

  const diff = prompt
    .command("diff")
    .description("show the change of text, and evaluate the new version's runs against the old one's")
    .argument("<old>", "vN, a tag, the start of a hash, or a text file")
    .argument("<new>", "the same")
    .argument("[source...]", SOURCES);
  addGateFlags(addPromptFlags(diff)).action(async (oldPrompt, newPrompt, sources, flags) =>
    finish(await (await load()).diff([oldPrompt, newPrompt], sources, flags, io)),
  );
};

function addPromptFlags(command: Command): Command {
  return addInputFlags(addFormatFlag(command, "terminal (default) or json"))
    .option("--scenario <name>", "only the runs of this one")
    .option("--last <count>", "of a store, how many of each scenario's newest runs (default: 200)", countFlag(1));
}
