import { type Command, InvalidArgumentError, Option } from "commander";
import { UserError } from "../../core/errors.js";
import type { Shard } from "../../gate/verdict/plan.js";
import { pullRequestOf, type ReportFlags } from "../deliver.js";
import {
  addFormatFlag,
  addInputFlags,
  addOutFlag,
  addStoreFlags,
  addSuiteFlags,
  addTimeoutFlag,
  countFlag,
  listFlag,
  numberFlag,
} from "../flags.js";
import { addCommand } from "../help.js";
import type { Io } from "../io.js";
import type { Declare } from "./declare.js";

export const declareGateCommands: Declare = (program, io, finish) => {
  const check = addCommand(program, "check", "everyday", 3)
    .description("replay each scenario, go live only where needed, and give a verdict")
    .argument("[scenario...]", "scenarios or YAML suites (default: all)")
    .optionsGroup("Runs:")
    .option("--live", "skip the replay, to catch a provider's drift")
    .addOption(new Option("--offline", "never go live, and fail on a miss").conflicts(["live", "refreshCassettes"]))
    .option("--min-trials <count>", "the fewest live runs of a scenario that goes live (default: 1)", countFlag(1))
    .addOption(new Option("-n, --trials <count>").argParser(countFlag(1)).hideHelp())
    .option(
      "--max-trials <count>",
      "the most live runs of one scenario, beside its controls (default: 40)",
      countFlag(1),
    )
    .option(
      "--detect <share>",
      "make enough runs to see a fault that shows in this share of them, as 0.5",
      numberFlag(0.01, 1),
    )
    .option("--refresh-cassettes", "renew the cassettes of the scenarios that pass live")
    .addOption(
      new Option("--why", "if it blocks, find which part of the change did it").conflicts(["offline", "shard"]),
    )
    .option("--fresh", "do not go on from the runs of a check that was cut short")
    .option("--shard <i/n>", "do a share of the scenarios, and write what merge needs to --out", shardFlag);
  addTimeoutFlag(addSuiteFlags(check));
  addInputFlags(addReportFlags(check).optionsGroup("Input:"));
  addGateFlags(check).action(async (words, flags) =>
    finish(await postingErrors(flags, io, (await import("../commands/check.js")).check(words, flags, io))),
  );

  const why = addCommand(program, "why", "everyday", 4)
    .description("find by experiment which part of a change brings the fault that check found")
    .argument("[scenario]", "one that ran live in the last check (default: the one with the gravest finding)")
    .option("--budget <usd>", "start no trial that would go over this", numberFlag(0));
  addFormatFlag(addInputFlags(addTimeoutFlag(why)), "terminal (default) or json").action(async (name, flags) =>
    finish(await (await import("../commands/why.js")).why(name, flags, io)),
  );

  const diff = addCommand(program, "diff", "everyday", 5)
    .description("evaluate new runs against a baseline")
    .usage("[options] <baseline> <candidate>")
    .argument("<baseline>", "a trace, an envelope, a file of runs or results, a folder, a run's id, or - for stdin")
    .argument("[candidate]", "the same, after the change");
  addInputFlags(addReportFlags(diff).optionsGroup("Input:")).option(
    "--scenario <name>",
    "the [scenario.NAME] whose settings apply",
  );
  addGateFlags(diff)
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
    .action(async (first, second, flags) => {
      const paths = second === undefined ? [first] : [first, second];
      finish(await postingErrors(flags, io, (await import("../commands/diff.js")).diff(paths, flags, io)));
    });

  const approve = addCommand(program, "approve", "everyday", 6)
    .description("accept the runs of check as intended, with no model call")
    .usage("[options] [scenario... | BASELINE CANDIDATE]")
    .argument("[scenario...]", "which to accept (default: all that ran live), or two sides as for diff")
    .option("-i, --interactive", "accept, reject or skip each change in turn")
    .option("--runs <count>", "how many runs a baseline keeps (default: its sample_runs)", countFlag(2))
    .option("--scenario <name>", "with two sides, the [scenario.NAME] whose settings apply")
    .option("--pr <number>", "say so in a comment on this pull request", countFlag(1));
  addInputFlags(approve).action(async (words, flags) =>
    finish(await (await import("../commands/approve.js")).approve(words, flags, io)),
  );

  const merge = addCommand(program, "merge", "setUp", 4)
    .description("give one verdict from the files of check --shard")
    .argument("[file...]", "the file of every shard, or folders of them (default: those in the store)")
    .option("--refresh-cassettes", "renew the cassettes of the scenarios that passed live");
  addReportFlags(addStoreFlags(merge)).action(async (files, flags) =>
    finish(await postingErrors(flags, io, (await import("../commands/merge.js")).merge(files, flags, io))),
  );
};

/** With --pr, a command that could not run says that in its comment too. */
function postingErrors(flags: ReportFlags, io: Io, work: Promise<number>): Promise<number> {
  return work.catch(async (error) => {
    if (flags.pr && error instanceof UserError) await (await pullRequestOf(flags, io))!.postError(error);
    throw error;
  });
}

function addReportFlags(command: Command): Command {
  addFormatFlag(command.optionsGroup("Report:"), "terminal (default), json, markdown, pr, junit or html");
  return addOutFlag(command, "write the report to a file")
    .option("--explain", "name the culprit step, and list every rule")
    .option("--full", "show every finding, cause and scenario, not just one screen")
    .option("--tree", "show the aligned steps")
    .option("--fail-on-regression", "exit 1 on a regression (default)")
    .option("--no-fail-on-regression", "exit 0 on a regression")
    .optionsGroup("Pull request:")
    .option("--pr <number>", "keep the report in a comment on it, and in the job summary", countFlag(1))
    .option("--pr-key <name>", "keep a comment apart from this project's other reports")
    .option("--base-ref <ref>", "report the settings, scenarios and baselines that changed since this commit")
    .addOption(
      new Option("--baseline-config <file>", "report the settings that differ from this config").conflicts("baseRef"),
    );
}

export function addGateFlags(command: Command): Command {
  return command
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
    .option("--stale-days <days>", "warn of an older baseline (default: 30)", numberFlag(0))
    .option("--window <steps>", "context around the first divergence (default: 2)", countFlag(0));
}

function shardFlag(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("Give it as 1/3, 2/3 or 3/3 for three shards.");
}
