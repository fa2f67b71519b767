import { existsSync, realpathSync } from "node:fs";
import { relative } from "node:path";
import { chooseAdapters } from "../adapters/registry.js";
import { CONFIG_NAME } from "../config/find.js";
import { Repository } from "../git/repository.js";
import { EXAMPLE_FOLDER } from "../init/config.js";
import type { Detection } from "../init/detect.js";
import { ignoreStore, scaffold, type Wishes } from "../init/scaffold.js";
import { UserError } from "../model/errors.js";
import { listed } from "../model/wording.js";
import { writeWhole } from "../store/write.js";
import { EXIT, type Io, tell, warner } from "./io.js";

interface InitFlags extends Omit<Wishes, "command"> {
  force?: boolean;
}

export async function init(words: string[], flags: InitFlags, io: Io): Promise<number> {
  const wishes = wishesOf(words, flags, io);
  const project = realpathSync(".");
  const repository = Repository.find(project, io.env);
  const site = { project, top: repository?.top ?? project, repository, warn: warner(io) };
  const { detection, files, missing } = scaffold(site, wishes);

  const kept = flags.force ? [] : files.flatMap(([path]) => (existsSync(path) ? relative(project, path) : []));
  const { command, example, scenario, runs, adapter } = wishes;
  const keepsConfig = kept.includes(CONFIG_NAME);
  if (kept.length === files.length || (keepsConfig && (command ?? example ?? scenario ?? runs ?? adapter)))
    throw new UserError(`${listed(kept, 6)}: already there, so nothing is written. To overwrite, add --force.`);

  const { framework, language } = detection;
  tell(io, `Project: ${[framework.name, language].filter(Boolean).join(", ")}`);
  for (const [path, text] of files) {
    const shown = relative(project, path);
    if (!kept.includes(shown)) await writeWhole(shown, [text]);
    tell(io, kept.includes(shown) ? `  kept   ${shown} (--force overwrites it)` : `  wrote  ${shown}`);
  }
  if (ignoreStore(".gitignore")) tell(io, "  added  .agentdiff/ to .gitignore");
  if (!repository) site.warn("This is no git repository, so the workflow takes this folder for the top of one.");
  if (missing) site.warn(missing);
  for (const line of ["", ...nextLines(wishes, detection, keepsConfig)]) tell(io, line);
  return EXIT.pass;
}

function wishesOf(words: string[], flags: InitFlags, io: Io): Wishes {
  if (words.length !== (io.args.includes("--") ? io.args.length - io.args.indexOf("--") - 1 : 0))
    throw new UserError("init works in the current folder. To name the agent's command, put -- before it.");
  if (words.length && flags.example) throw new UserError("Give either a command or --example.");
  if (flags.scenario?.trim() === "") throw new UserError("--scenario is empty. Give it a name.");
  const service = flags.tokenService;
  if (service !== undefined && !(/^https:\/\/[^@]+$/.test(service) && URL.canParse(service)))
    throw new UserError("--token-service must be a URL that starts with https://.");
  const adapter = chooseAdapters({ adapter: flags.adapter }).named?.name;
  return { ...flags, adapter, command: words.length ? words : undefined };
}

function nextLines({ example, command }: Wishes, { command: guess, keys }: Detection, keepsConfig: boolean): string[] {
  const record = "Next, record the baseline:  agentdiff record";
  if (example) {
    return [
      record,
      `Then break the agent:       echo "Give amounts in cents." >> ${EXAMPLE_FOLDER}/prompt.txt`,
      "And see it blocked:         agentdiff check",
    ];
  }
  const then = `Then commit it all, and give the repository your model's key as a secret: ${keys.join(" or ")}.`;
  if (command || keepsConfig) return [record, then];
  if (guess) return [`The scenario runs "${guess}". If that is wrong, change it in ${CONFIG_NAME}.`, record, then];
  return [`Set the command that runs your agent in ${CONFIG_NAME}.`, record, then];
}
