import { Option } from "commander";
import type { Declare } from "../../cli/declarations/declare.js";
import { addFormatFlag, addInputFlags, countFlag } from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";

export const declare: Declare = (program, io, finish) => {
  const monitor = addCommand(program, "monitor", "analysis", 7)
    .description("watch production traces for drift in pass rate, cost, latency and tool use")
    .argument("[source...]", "trace files, logs, folders of them, or - for stdin (default: stdin)")
    .requiredOption("--baseline <path>", "an envelope, a result file, a folder of baselines or a stored run")
    .option("--scenario <name>", "only this scenario of the baseline (default: all, pooled)")
    .option("--follow", "keep reading as the files grow, until Ctrl-C")
    .addOption(
      new Option("--listen [port]", "receive OTLP over HTTP on 127.0.0.1, until Ctrl-C")
        .preset("4318")
        .argParser(countFlag(0)),
    )
    .option("--state <file>", "what is kept between runs (default: monitor/NAME.json in the store)")
    .option("--reset", "close all alarms and learn afresh; what was read stays read")
    .option("--webhook <url>", "POST each alarm there as JSON (default: AGENTDIFF_WEBHOOK)");
  addFormatFlag(addInputFlags(monitor), "terminal (default) or json").action(async (sources, flags) =>
    finish(await (await import("./command.js")).monitor(sources, flags, io)),
  );
};
