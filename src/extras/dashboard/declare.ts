import { InvalidArgumentError } from "commander";
import type { Declare } from "../../cli/declarations/declare.js";
import { addFormatFlag, addInputFlags } from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";

const DEFAULT_PORT = 4180;

function portFlag(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 0 to 65535.");
}

export const declare: Declare = (program, io, finish) => {
  const dashboard = addCommand(program, "dashboard", "analysis", 6)
    .description("browse and compare runs on a local page")
    .argument("[source...]", "baselines, result files or folders (default: the stored runs)")
    .option("--port <number>", "on 127.0.0.1; 0 takes a free one", portFlag, DEFAULT_PORT);
  addFormatFlag(addInputFlags(dashboard), "html (default) or json (print the overview's data and exit)").action(
    async (sources, flags) => finish(await (await import("./command.js")).dashboard(sources, flags, io)),
  );
};
