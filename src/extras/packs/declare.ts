import type { Declare } from "../../cli/declarations/declare.js";
import { addFormatFlag } from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";
import type { Packs } from "../../project/packs.js";

export const declare: Declare = (program, io, finish) => {
  const list = addCommand(program, "packs", "sharing", 3)
    .description("list the packs of scenarios, expectations and adapters")
    .command("list")
    .description("show what each pack in the config brings")
    .option("--config <file>", "the agentdiff.toml (default: the nearest)");
  addFormatFlag(list, "terminal (default) or json").action(async (flags) =>
    finish(await (await import("./command.js")).list(flags, io)),
  );
};

export async function loadPacks(): Promise<Packs> {
  return (await import("./packs.js")).packs;
}
