import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { chooseAdapters } from "../../adapters/registry.js";
import { addAttributes, missingAttributes } from "./attributes.js";
import { EXAMPLE_FOLDER } from "./config.js";
import type { Detection } from "./detect.js";
import { ignoreFolder, scaffold, type Wishes } from "./scaffold.js";
import { listed } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { CONFIG_NAME, findConfig } from "../../project/config/find.js";
import { Repository } from "../../project/git/repository.js";
import { kindOf } from "../../project/store/folders.js";
import { readText } from "../../project/store/read.js";
import { writeWhole } from "../../project/store/write.js";
import { shellWord } from "../../reporters/safe-text.js";
import { EXIT, type Io, tell, warner } from "../../cli/io.js";
import { launcherOf } from "../../cli/launcher.js";

const HOW_TO_OVERWRITE = "Edit or delete what you want anew, or add --force to overwrite it all.";

interface InitFlags extends Omit<Wishes, "command"> {
  force?: boolean;
}

export async function init(words: string[], flags: InitFlags, io: Io): Promise<number> {
  const wishes = wishesOf(words, flags, io);
  const project = realpathSync(".");
  const repository = Repository.find(project, io.env);
  const warnings = repository
    ? []
    : ["This is no git repository, so the workflow takes this folder for the top of one."];
  const outer = findConfig(project);
  if (outer && dirname(outer) !== project)
    warnings.push(
      `This starts a second project, inside that of ${relative(project, outer)}. If you meant that one, delete these files: its commands work from here too.`,
    );
  const site = { project, top: repository?.top ?? project, repository, warn: (line: string) => warnings.push(line) };
  const { detection, files } = scaffold(site, wishes);
  const planned = new Map(files.map(([path, text]) => [relative(project, path), text]));
  const existing = [...planned.keys()].filter((path) => kindOf(path) !== "missing");
  const kept = flags.force ? [] : existing;
  // GitLab documents only the file at the top of the repository.
  const attributesFile = relative(project, join(site.top, ".gitattributes"));
  const attributes = missingAttributes(attributesFile);
  refuseIfIdle(wishes, [...planned.keys()], kept);
  if (kept.length === planned.size && !attributes.length)
    throw new UserError(`There is nothing to write, since you have ${listed(kept, 6)}. ${HOW_TO_OVERWRITE}`);

  const { framework, language } = detection;
  tell(io, `Project: ${[framework.name, language].filter(Boolean).join(", ")}`);
  if (flags.force && existing.includes(CONFIG_NAME)) await keepCopy(CONFIG_NAME, planned.get(CONFIG_NAME)!, io);
  for (const [path, text] of planned) {
    if (!kept.includes(path)) await writeWhole(path, [text]);
    tell(io, `  ${kept.includes(path) ? "kept " : "wrote"}  ${path}`);
  }
  // A Python project that installed agentdiff with npm has never had to ignore this.
  const hasPackages =
    existsSync("node_modules") && !repository?.answer("check-ignore", "--", join(project, "node_modules"));
  for (const folder of [".agentdiff", ...(hasPackages ? ["node_modules"] : [])])
    if (ignoreFolder(".gitignore", folder)) tell(io, `  added  ${folder}/ to .gitignore`);
  if (attributes.length) {
    addAttributes(attributesFile, attributes);
    tell(io, `  added  baselines and cassettes to ${attributesFile}`);
  }
  for (const line of new Set(warnings)) warner(io)(line);
  for (const line of ["", ...nextLines(wishes, detection, kept.includes(CONFIG_NAME), io)]) tell(io, line);
  return EXIT.pass;
}

/** A flag whose file is kept would do nothing, and nobody would know. */
function refuseIfIdle(wishes: Wishes, paths: readonly string[], kept: readonly string[]): void {
  const gate = paths.at(wishes.withApprove ? -2 : -1)!;
  const { command, example, scenario, runs, adapter, budget, tokenService } = wishes;
  const needs: [string, Record<string, unknown>][] = [
    [
      CONFIG_NAME,
      { "The command": command, "--example": example, "--scenario": scenario, "--runs": runs, "--adapter": adapter },
    ],
    [
      gate,
      {
        "--budget": budget,
        "--token-service": tokenService,
        "--package": wishes.withApprove ? undefined : wishes.package,
      },
    ],
  ];
  for (const [path, flags] of needs) {
    const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
    if (flag && kept.includes(path))
      throw new UserError(`${flag} goes into ${path}, which is there already. ${HOW_TO_OVERWRITE}`);
  }
}

/** A config holds scenarios that nothing can write again. */
async function keepCopy(path: string, replacement: string, io: Io): Promise<void> {
  const text = readText(path);
  if (text === replacement) return;
  let copy = `${path}.old`;
  for (let n = 2; existsSync(copy); n++) copy = `${path}.old${n}`;
  await writeWhole(copy, [text]);
  tell(io, `  saved  the old ${path} as ${copy}`);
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
  return { ...flags, adapter, command: commandOf(words) };
}

/** What only a shell can read, as one quoted word or a variable before the program, stays a line for the shell. */
function commandOf(words: string[]): CommandLine | undefined {
  if (words.length === 1) return words[0];
  if (/^\w+=/.test(words[0] ?? ""))
    return words
      .map((word) => word.replace(/^(\w+=)?(.*)$/s, (_, name = "", rest) => name + shellWord(rest)))
      .join(" ");
  return words.length ? words : undefined;
}

function nextLines({ example, command }: Wishes, detection: Detection, keepsConfig: boolean, io: Io): string[] {
  const agentdiff = launcherOf(io).join(" ");
  const record = `Next, record the baseline:  ${agentdiff} record`;
  if (example) {
    return [
      record,
      `Then break the agent:       echo "Give amounts in cents." >> ${EXAMPLE_FOLDER}/prompt.txt`,
      `And see it blocked:         ${agentdiff} check`,
    ];
  }
  const { command: guess, keys, knowsProvider } = detection;
  const first = guess
    ? `The scenario runs "${guess}". If that is wrong, change it in ${CONFIG_NAME}.`
    : `Set the command that runs your agent in ${CONFIG_NAME}.`;
  return [
    ...(command || keepsConfig ? [] : [first]),
    record,
    `Then commit it all, and give the repository your model's key as a secret: ${keys.join(" or ")}.`,
    ...(knowsProvider ? [] : ["If it has another name, put that into both jobs of the workflow."]),
  ];
}
