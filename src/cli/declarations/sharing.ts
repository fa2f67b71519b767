import { addFormatFlag, addStoreFlags } from "../flags.js";
import type { Declare } from "./declare.js";

export const declareSharingCommands: Declare = (program, io, finish) => {
  const publish = program
    .command("publish")
    .description("seal a result file, so that others can verify it")
    .argument("<file>", "what run --out wrote")
    .option("--name <name>", "the agent's (default: the project folder's)")
    .option("--agent-version <text>", "the agent's version")
    .option("--key <file>", "sign it with this Ed25519 private key")
    .option("--registry <folder>", "where it goes (default: registry/ in the store)");
  addFormatFlag(addStoreFlags(publish), "terminal (default) or json").action(async (file, flags) =>
    finish(await (await import("../publish.js")).publish(file, flags, io)),
  );

  const verify = program
    .command("verify")
    .description("check a published result's hash, signature and figures")
    .argument("<file>", "what publish wrote")
    .option("--key <file>", "require a signature by this Ed25519 public key");
  addFormatFlag(verify, "terminal (default) or json").action(async (file, flags) =>
    finish(await (await import("../publish.js")).verify(file, flags, io)),
  );

  const list = program
    .command("packs")
    .description("list the packs of scenarios, expectations and adapters")
    .command("list")
    .description("show what each pack in the config brings")
    .option("--config <file>", "the agentdiff.toml (default: the nearest)");
  addFormatFlag(list, "terminal (default) or json").action(async (flags) =>
    finish(await (await import("../packs.js")).packs(flags, io)),
  );
};
