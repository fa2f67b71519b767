import { chooseAdapters } from "../../adapters/registry.js";
import { initProject } from "../../ci/init/init.js";
import type { InitOptions } from "../../ci/init/scaffold.js";
import { UserError } from "../../core/errors.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { shellWord } from "../../reporters/safe-text.js";
import { EXIT, type Io } from "../io.js";
import { workspaceOf } from "../workspace.js";

type InitFlags = Omit<InitOptions, "command">;

export async function init(words: string[], flags: InitFlags, io: Io): Promise<number> {
  await initProject(optionsOf(words, flags, io), workspaceOf({}, io));
  return EXIT.pass;
}

function optionsOf(words: string[], flags: InitFlags, io: Io): InitOptions {
  if (words.length !== (io.args.includes("--") ? io.args.length - io.args.indexOf("--") - 1 : 0))
    throw new UserError("init works in the current folder. To name the agent's command, put -- before it.");
  if (words.length && flags.example) throw new UserError("Give either a command or --example.");
  if (flags.scenario?.trim() === "") throw new UserError("--scenario is empty. Give it a name.");
  const service = flags.tokenService;
  if (service !== undefined && !(/^https:\/\/[^@]+$/.test(service) && URL.canParse(service)))
    throw new UserError("--token-service must be a URL that starts with https://.");
  const adapter = chooseAdapters({ adapter: flags.adapter }).named?.name;
  return { ...flags, adapter, command: commandOf(words) };
}

/** One quoted word, or a variable before the program, can be read only by a shell, so it is kept as a shell line. */
function commandOf(words: string[]): CommandLine | undefined {
  if (words.length === 1) return words[0];
  if (/^\w+=/.test(words[0] ?? ""))
    return words
      .map((word) => word.replace(/^(\w+=)?(.*)$/s, (_, name = "", rest) => name + shellWord(rest)))
      .join(" ");
  return words.length ? words : undefined;
}
