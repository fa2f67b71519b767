import { type Command, Option } from "commander";
import type { Declare } from "../../cli/declarations/declare.js";
import { addFormatFlag, addStoreFlags } from "../../cli/flags.js";
import { addCommand } from "../../cli/help.js";

export const declare: Declare = (program, io, finish) => {
  const publish = addCommand(program, "publish", "sharing", 1)
    .description("seal a result file, so that others can verify it")
    .argument("<file>", "what run --out wrote")
    .option("--name <name>", "the agent's (default: the project folder's)")
    .option("--key <file>", "sign it with this Ed25519 private key");
  addRegistryFlags(publish).action(async (file, flags) =>
    finish(await (await import("./command.js")).publish(file, flags, io)),
  );

  const verify = addCommand(program, "verify", "sharing", 2)
    .description("check a published result's hash, signature and figures")
    .argument("[file]", "what publish wrote")
    .option("--name <name>", "in its place, the agent whose file to find in the registry")
    .option("--key <file>", "require a signature by this Ed25519 public key");
  addRegistryFlags(verify).action(async (file, flags) =>
    finish(await (await import("./command.js")).verify(file, flags, io)),
  );
};

function addRegistryFlags(command: Command): Command {
  command
    .option("--agent-version <text>", "the agent's version")
    .option("--registry <folder>", "where publications are (default: registry/ in the store)")
    .addOption(new Option("--agent-name <name>").hideHelp())
    .addOption(new Option("--registry-dir <folder>").hideHelp());
  return addFormatFlag(addStoreFlags(command), "terminal (default) or json");
}
