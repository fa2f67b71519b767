import { countFlag, listFlag, numberFlag } from "../flags.js";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

export const declareInit: Declare = (program, io, finish) => {
  addCommand(program, "init", "everyday", 1)
    .description("write agentdiff.toml, and the workflow that gates pull requests")
    .usage("[options] [-- COMMAND...]")
    .argument("[command...]", "what runs your agent (default: the service, script or function that is found)")
    .option("--example", "add a sample agent that needs no key")
    .option("--scenario <name>", "the first scenario's name (default: default)")
    .option("-n, --runs <count>", "how many runs its baseline keeps (default: 5)", countFlag(1))
    .option("--adapter <name>", "the format of the traces that you save (default: detected in each file)")
    .option("--with-approve", "add the workflow that answers /agentdiff approve")
    .option("--package <file>", "a tarball or another pinned source of agentdiff, for a project that does not lock it")
    .option("--budget <usd>", "for the live runs of one check in CI (default: 5)", numberFlag(0))
    .option("--token-service <url>", "the service that gives the bot its identity")
    .option("--force", "overwrite the files that are there")
    .action(async (words, flags) => finish(await (await import("../commands/init.js")).init(words, flags, io)));
};

export const declareGitHubCommands: Declare = (program, io, finish) => {
  const github = addCommand(program, "github", "setUp", 5).description("the steps of the workflows that init writes");
  const config = ["--config <file>", "the agentdiff.toml (default: the nearest)"] as const;
  github
    .command("approve")
    .description("answer an /agentdiff approve comment")
    .argument("[scenario...]", "those that the gate's check is given, if any")
    .option("--tag <tag>", "likewise; may be repeated", listFlag)
    .option("--workflow <file>", "the gate's workflow (default: the one that init writes)")
    .option("--check <name>", "the name of that workflow's job (default: as init names it)")
    .option(...config)
    .action(async (words, flags) => finish(await (await import("../commands/github.js")).approve(words, flags, io)));
  github
    .command("refresh")
    .description("commit the cassettes that check --refresh-cassettes renewed")
    .option(...config)
    .action(async (flags) => finish(await (await import("../commands/github.js")).refresh(flags, io)));
};
