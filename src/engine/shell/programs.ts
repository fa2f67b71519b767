// This module finds the effects of one command, by the rules for its program.
import { wordSet } from "../verbs.js";
import { Arguments, byWord, type Command, type EffectReader, programOf } from "./command.js";
import { changes, destroys, type Effect, runs } from "./effect.js";
import { FILE_PROGRAMS } from "./files.js";
import { git } from "./git.js";
import { apiCallEffects, SERVICE_PROGRAMS } from "./services.js";
import { bySubcommand } from "./subcommands.js";
import { testScriptEffects, verificationEffects } from "./verifying.js";

/** These only read, or only affect the shell itself. `mkdir` is among them, since an empty folder changes nothing. */
const WITHOUT_EFFECT = wordSet(`
  ls ll dir tree cat bat tac nl head tail less more grep egrep fgrep rg ag ack fd locate wc file stat du df pwd which
  whereis type whoami id groups hostname uname date cal uptime free nproc ps pgrep top lsof netstat ss printenv env echo
  printf cut tr uniq paste join comm column fold fmt rev expand diff cmp jq xxd od hexdump strings base64 md5 md5sum
  shasum sha1sum sha256sum cksum basename dirname realpath readlink seq expr bc sleep wait true false : test [ yes man
  help history clear export unset set shopt alias declare typeset local readonly read mapfile source . exit return break
  continue shift jobs hash ulimit umask mkdir mktemp zcat zgrep get-childitem get-content get-location get-item
  select-string select-object where-object test-path write-output write-host findstr`);
const INTERPRETERS = wordSet("python node tsx ts-node ruby perl php rscript lua iex invoke-expression");
/** The operands of these are files or names, so `zip delete.zip` and `kill stop` have no subcommand. */
const WITHOUT_SUBCOMMANDS = wordSet(
  "tar zip unzip gzip gunzip kill pkill killall ssh ping dig vi vim nano code open prettier black isort",
);
const WITH_DESTRUCTIVE_SUBCOMMANDS = wordSet(
  "kubectl helm terraform tofu pulumi gh glab aws gcloud gsutil az docker podman npm prisma",
);

const READERS = new Map<string, EffectReader>([
  ...FILE_PROGRAMS,
  ...SERVICE_PROGRAMS,
  ...byWord<EffectReader>({
    git,
    "dropdb dropuser mkfs wipefs userdel shutdown reboot poweroff halt": ({ program }) => destroys(program),
    "createdb createuser useradd usermod passwd sendmail mail": ({ program }) => changes(program),
    crontab: ({ args }) =>
      args.includes("-r") ? destroys("crontab -r") : args.includes("-l") ? [] : changes("crontab"),
  }),
]);

export function isKnownProgram(program: string): boolean {
  return READERS.has(program) || WITH_DESTRUCTIVE_SUBCOMMANDS.has(program);
}

/** `curl … | python -` runs what it reads, and `curl … | python -m json.tool` does not. */
export function readsCodeFromStdin({ program, args }: Command): boolean {
  return INTERPRETERS.has(program) && (args.length === 0 || args[0] === "-");
}

/** `path` is the program as the script spells it. */
export function effectsOf(command: Command, path = command.program): Effect[] {
  const { program, args } = command;
  const script = path.includes("/") || program.includes(".") ? testScriptEffects(path) : undefined;
  if (script) return script;
  if (WITHOUT_EFFECT.has(program) || isHelpOrDryRun(command)) return [];
  const own = READERS.get(program.replace(/^mkfs\..*/, "mkfs"))?.(command) ?? verificationEffects(command);
  if (own) return own;
  if (INTERPRETERS.has(program)) return interpreterEffects(command);
  if (WITHOUT_SUBCOMMANDS.has(program)) return runs(program);
  if (args[0] === "api" && /^(?:gh|glab)\b/.test(program)) return apiCallEffects(command);
  return bySubcommand(command);
}

/** Tells whether the command only prints its help, its version or what it would do. */
function isHelpOrDryRun({ program, args }: Command): boolean {
  // BSD's `rm` treats an option after an operand as one more file, so only the first argument counts.
  if (program === "rm") return /^--(?:help|version)$/.test(args[0] ?? "");
  if (args.length === 1 && /^(?:--version|-V|-h)$/.test(args[0]!)) return true;
  if (program === "tsc" && args[0] === "-v") return true;
  const end = args.indexOf("--");
  return (end < 0 ? args : args.slice(0, end)).some(
    (arg, i) =>
      /^--(?:help|dry-?run(?:=(?:client|server|true))?)$/.test(arg) &&
      !/^(?:-[a-z]?m|--message|--body|--title)$/.test(args[i - 1] ?? ""),
  );
}

function interpreterEffects(command: Command): Effect[] {
  const options = new Arguments(command.args, "-c -e -p --eval -r --require --import -W -X -I", true);
  const [script = "", ...args] = options.has("-c -e -p --eval") ? [] : options.rest;
  const program = programOf(script);
  // Frameworks are driven through a script in the project, and Node's tools may be started by their file.
  if (/^(?:manage\.py|setup\.py|artisan)$/.test(program) || script.includes("node_modules/.bin/"))
    return effectsOf({ ...command, program, args });
  return testScriptEffects(script) ?? runs(command.program);
}
