import { Command, Option } from "commander";
import { PACKAGE_VERSION } from "../model/versions.js";
import {
  addAgentFlags,
  addFormatFlag,
  addInputFlags,
  addOutFlag,
  addStoreFlags,
  countFlag,
  listFlag,
  numberFlag,
} from "./flags.js";
import { type Io, tell } from "./io.js";

/** Declares the commands. Each one's code is loaded only when it runs, and its exit code goes to `finish`. */
export function buildProgram(io: Io, finish: (exitCode: number) => void): Command {
  const program = new Command("agentdiff")
    .description("A regression gate for AI agents.")
    .version(PACKAGE_VERSION)
    .exitOverride()
    .showHelpAfterError("Add --help to see the usage.")
    .configureOutput({
      writeOut: (text) => io.stdout.write(text),
      writeErr: (text) => io.stderr.write(text),
      outputError(text) {
        for (const line of text.trimEnd().split("\n")) tell(io, line);
      },
    })
    .addHelpText("after", "\nExit codes: 0 pass, 1 regression, 2 could not run, 3 a bug in agentdiff.");

  const diff = program
    .command("diff")
    .description("judge new runs against a baseline")
    .usage("[options] <baseline> <candidate>")
    .argument("<baseline>", "a trace, an envelope, a file of runs, a folder of these, a run's id, or - for stdin")
    .argument("[candidate]", "the same, after the change");
  addFormatFlag(diff.optionsGroup("Report:"), "terminal (default), json, markdown, pr or junit");
  addOutFlag(diff, "write the report to a file")
    .option("--explain", "name the culprit step, and list every rule")
    .option("--tree", "show the aligned steps")
    .option("--window <steps>", "context around the first divergence (default: 2)", countFlag(0));
  addInputFlags(diff.optionsGroup("Input:"))
    .option("--scenario <name>", "the [scenario.NAME] whose settings apply")
    .option("--baseline-config <file>", "report the settings that differ from this config");
  diff
    .optionsGroup("Gate (a limit that you set always blocks):")
    .option("--fail-on <code>", "make a finding code, or inconclusive, block; may be repeated", listFlag)
    .option("--alpha <chance>", "of blocking an unchanged agent (default: 0.01)", numberFlag(0.0001, 0.5))
    .option("--exact", "fail on any divergence")
    .option("--max-divergence <tdi>", "the share of steps that may differ, 0 to 1", numberFlag(0, 1))
    .option("--max-cost-delta <percent>", "how far cost may rise", numberFlag(0))
    .option("--max-loops <count>", "stagnant sequences and parent cycles allowed", countFlag(0))
    .option("--max-recovery-ratio <ratio>", "recovery steps, relative to the baseline's", numberFlag(0))
    .option("--max-tool-repeats <count>", "calls allowed of any one tool", countFlag(0))
    .option("--allow-identical-loops", "turn off the tool_loop rule")
    .option("--fail-on-regression", "exit 1 on a regression (default)")
    .option("--no-fail-on-regression", "exit 0 on a regression")
    .optionsGroup("Baseline:")
    .option("-b, --baseline <path>", "the baseline, in place of the first argument")
    .option("--update-baseline", "add the new runs to it if they pass, or create it")
    .addOption(
      new Option("--baseline-rotation <policy>", "when to add them unasked (default: manual)").choices([
        "manual",
        "auto",
        "staged",
      ]),
    )
    .option("--max-drift <tdi>", "the most that staged rotation accepts (default: 0.05)", numberFlag(0, 1))
    .option("--stale-days <days>", "warn of an older baseline (default: 30)", numberFlag(0))
    .action(async (first, second, flags) =>
      finish(await (await import("./diff.js")).diff(second === undefined ? [first] : [first, second], flags, io)),
    );

  // Commander puts the words after `--` among the arguments.
  const command = io.args.includes("--") ? io.args.slice(io.args.indexOf("--") + 1) : undefined;
  const own = (words: string[]): string[] => words.slice(0, words.length - (command?.length ?? 0));

  const record = program
    .command("record")
    .description("run an agent a few times, and keep the runs as a baseline")
    .usage("[options] [scenario] (-- COMMAND... | MODULE:FUNCTION | --from FILE...)")
    .argument("[scenario...]", "its name (default: the only one in the config, or that of --out)")
    .option("--from <file...>", "saved traces, envelopes or run ids, oldest first")
    .option("-n, --runs <count>", "how many (default: 5); with --from, keep only the newest", countFlag(1))
    .option("--name <name>", "the agent's name, and the scenario's if that has none");
  addOutFlag(addAgentFlags(record), "where to write it (default: baselines/SCENARIO.envelope.json)").action(
    async (words, flags) => finish(await (await import("./record.js")).record(own(words), command, flags, io)),
  );

  const replay = program
    .command("replay")
    .description("print a recording, or run the agent again on it, offline")
    .usage("[options] <recording> [--rerun | -- COMMAND... | MODULE:FUNCTION]")
    .argument("<recording...>", "a baseline, a run's id or its start, or latest")
    .option("--rerun", "run the command that was recorded")
    .option("--live-on-miss", "go live from the first request that changed, and store the new run")
    .addHelpText("after", "\nTools really run in a replay, unless they are wrapped or use a recorded upstream.");
  addFormatFlag(addAgentFlags(replay), "terminal (default) or json").action(async (words, flags) =>
    finish(await (await import("./replay.js")).replay(own(words), command, flags, io)),
  );

  const run = program
    .command("run")
    .description("run an agent, store the run and print its id")
    .usage("[options] (-- COMMAND... | MODULE:FUNCTION)")
    .argument("[agent...]")
    .option("-n, --runs <count>", "how many (default: 1)", countFlag(1))
    .option("--name <name>", "the agent's name");
  addFormatFlag(addAgentFlags(run), "terminal (default) or json").action(async (words, flags) =>
    finish(await (await import("./run.js")).run(own(words), command, flags, io)),
  );

  const list = program
    .command("list")
    .description("list the stored runs, the newest first")
    .option("--limit <count>", "how many (default: 20)", countFlag(1));
  addFormatFlag(addStoreFlags(list), "terminal (default) or json").action(async (flags) =>
    finish(await (await import("./list.js")).list(flags, io)),
  );

  const show = program
    .command("show")
    .description("print a stored run, or what the gate learns from a baseline")
    .argument("<source>", "a run's id or its start, latest, an envelope or a file of runs")
    .option("--scenario <name>", "the [scenario.NAME] whose settings apply");
  addFormatFlag(addInputFlags(show), "terminal (default) or json").action(async (path, flags) =>
    finish(await (await import("./show.js")).show(path, flags, io)),
  );

  const convert = program
    .command("convert")
    .description("print a file's runs as canonical traces, one a line")
    .argument("<file>", "a trace file, or - for stdin");
  addOutFlag(addInputFlags(convert), "write them to a file").action(async (file, flags) =>
    finish(await (await import("./convert.js")).convert(file, flags, io)),
  );

  const adapters = program
    .command("adapters")
    .description("list the trace formats, plug-ins included")
    .option("--config <file>", "the agentdiff.toml (default: the nearest)");
  addFormatFlag(adapters, "terminal (default) or json").action(async (flags) =>
    finish(await (await import("./adapters.js")).adapters(flags, io)),
  );
  return program;
}
