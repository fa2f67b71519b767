// This module gives the effects of programs that write or remove files.
import { Arguments, byWord, type Command, type EffectReader } from "./command.js";
import { changes, destroys, type Effect, runs, withFileAction } from "./effect.js";
import { isScratch, nameOf, type Place, resolvePath, UNKNOWN, writes } from "./places.js";

const PATCHED_FILE =
  /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)|--- (?:a\/)?([^\t\r\n]+)(?:\t[^\n]*)?\r?\n\+\+\+ (?:b\/)?([^\t\r\n]+))/gm;

export const FILE_PROGRAMS = byWord<EffectReader>({
  "rm unlink": ({ args, place }) => {
    const options = new Arguments(args);
    return removalEffects({ place }, options.operands, options.has("-r -R --recursive"));
  },
  "rimraf del-cli": (command) => removalEffects(command, new Arguments(command.args).operands, true),
  "remove-item del erase rd rmdir": (command) => {
    const isRecursive = command.args.some((arg) => /^(?:-r(?:ec\w*)?|\/s)$/i.test(arg));
    const paths = command.args.filter((arg) => !/^-|^\/\w$/.test(arg));
    const isOfEmptyFolder = !isRecursive && /^r(?:d|mdir)$/.test(command.program);
    return isOfEmptyFolder ? [] : removalEffects(command, paths, isRecursive);
  },
  shred: (command) => destroysUnlessScratch(command, new Arguments(command.args, "-n -s").operands, "shred"),
  find: (command) =>
    command.args.includes("-delete") ? destroysUnlessScratch(command, pathsFound(command), "find -delete") : [],
  "tee touch sponge": (command) =>
    withFileAction("made", writeEffects(command, new Arguments(command.args, "-d -r -t").operands)),
  truncate: (command) => writeEffects(command, new Arguments(command.args, "-s --size -r").operands),
  "set-content add-content out-file": (command) =>
    writeEffects(command, command.args.filter((arg) => arg[0] !== "-").slice(0, 1)),
  "cp ln install mv": copyEffects,
  "rsync scp": (command) => {
    const options = new Arguments(command.args, command.program === "scp" ? "-i -o -P" : "-e --exclude --include");
    const target = options.operands.at(-1) ?? "";
    if (command.program === "rsync" && options.has("-n")) return [];
    const deleted =
      command.args.some((arg) => arg.startsWith("--delete")) && (isRemote(target) || !isScratch(command.place, target));
    const sent = isRemote(target) ? changes(`${command.program} to another machine`) : writes(command.place, target);
    return deleted ? [...destroys("rsync --delete"), ...sent] : sent;
  },
  sed: (command) => {
    // BSD's sed takes the backup's suffix as a word of its own.
    const args = command.args.filter((arg, i) => !(command.args[i - 1] === "-i" && /^(?:\.\w+)?$/.test(arg)));
    return editsInPlace({ ...command, args }, "-e --expression -f --file") ?? [];
  },
  "perl ruby": (command) => editsInPlace(command, "-e -E"),
  awk: (command) =>
    command.args.includes("inplace")
      ? writeEffects(command, new Arguments(command.args, "-i -v -F").operands.slice(1))
      : [],
  yq: (command) => editsInPlace(command, "") ?? [],
  sort: (command) => writeEffects(command, new Arguments(command.args, "-o --output -t -k").values("-o --output")),
  dd: (command) => {
    const targets = command.args.flatMap((arg) => (arg.startsWith("of=") ? [arg.slice(3)] : []));
    return targets.some((path) => /^\/dev\/(?!null|std)/.test(path))
      ? destroys("a command that overwrites a disk")
      : writeEffects(command, targets);
  },
  "chmod chown chgrp": (command) => {
    const options = new Arguments(command.args);
    const [mode = "", ...paths] = options.operands;
    if (/^(?:0?777|(?:a|ugo)[+=]rwx)$/.test(mode))
      return destroysUnlessScratch(command, paths, options.has("-R --recursive") ? "chmod -R 777" : "chmod 777");
    return runs(command.program);
  },
  "apply_patch applypatch patch": patchEffects,
});

/** Returns the files that a unified diff, or a patch in Codex's format, changes. */
export function filesInPatch(patch: string): string[] {
  const matches = [...patch.matchAll(PATCHED_FILE)];
  return matches.flatMap((match) => match.slice(1).flatMap((path) => (path ? [path.trim()] : [])));
}

export function patchEffects(command: Command): Effect[] {
  const files = [...command.args, command.stdin ?? ""].flatMap(filesInPatch);
  return writeEffects(command, files.length ? files : [UNKNOWN]);
}

/** Returns a sample path for each folder that `find` or `grep -l` searches, like one that it would print. */
export function pathsFound({ program, args }: Command): string[] {
  if (program === "grep" || program === "rg") {
    const options = new Arguments(args, "-g -t --include --exclude");
    return options.has("-l --files-with-matches") ? options.operands.slice(1).map((folder) => below(folder, "*")) : [];
  }
  if (program !== "find") return [];
  const words = args.filter((arg) => !/^-[HLP]$/.test(arg));
  const end = words.findIndex((arg) => /^[-(!]/.test(arg));
  const folders = end < 0 ? words : words.slice(0, end);
  // If several names are searched for, the first that is not a scratch file stands for them all.
  const names = words.filter(
    (_, i) => /^-i?name$/.test(words[i - 1] ?? "") && !/^(?:!|-not)$/.test(words[i - 2] ?? ""),
  );
  const name = names.find((one) => !isScratch({ cwd: "." }, one)) ?? names[0] ?? "*";
  return (folders.length ? folders : ["."]).map((folder) => below(folder, name));
}

function below(folder: string, name: string): string {
  return `${folder}/${/^\.\/?$/.test(folder) ? `${UNKNOWN}/` : ""}${name.slice(0, 200)}`;
}

export function writeEffects({ place }: Pick<Command, "place">, paths: readonly string[]): Effect[] {
  return paths.flatMap((path) => writes(place, path));
}

function destroysUnlessScratch({ place }: Pick<Command, "place">, paths: readonly string[], text: string): Effect[] {
  return paths.length && paths.every((path) => isScratch(place, path)) ? [] : destroys(text);
}

export function removalEffects(
  command: Pick<Command, "place">,
  paths: readonly string[],
  isRecursive: boolean,
): Effect[] {
  // `rm -rf notes.txt` removes one file, as `rm notes.txt` does.
  const isFile = (path: string): boolean =>
    /^[^*]*[^*./]\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|sh|txt|md|json|ya?ml|toml|csv|html|css|patch|diff)$/.test(path);
  const folders = isRecursive ? paths.filter((path) => !isFile(path) && !isOwnFolder(command.place, path)) : [];
  const files = isRecursive ? paths.filter(isFile) : paths;
  const hasUnknownPaths = isRecursive && !paths.length;
  return [
    ...(folders.length || hasUnknownPaths ? destroysUnlessScratch(command, folders, "rm -rf") : []),
    ...withFileAction("removed", writeEffects(command, files)),
  ];
}

/** Tells whether the run made this folder itself, or its name says that it is temporary. */
function isOwnFolder({ cwd, made }: Place, path: string): boolean {
  const full = resolvePath(cwd, path);
  return Boolean(made?.has(full)) || (path[0] !== "/" && /^(?:\.\/)?te?mp(?:[-_][\w-]+)?\/?$/.test(path));
}

/** Returns the folder that a clone makes. `mkdir` does not count, since agents also call it on folders that exist. */
export function foldersMade({ program, args }: Command): string[] {
  if (program !== "git" && program !== "gh") return [];
  const [first, ...operands] = new Arguments(args, "-b --branch --depth --filter -o -c").operands;
  const [verb, source = "", target] = first === "repo" ? operands : [first, ...operands];
  return verb === "clone" ? [target ?? nameOf(source).replace(/\.git$/, "")].filter(Boolean) : [];
}

export function copyEffects(command: Command): Effect[] {
  const options = new Arguments(command.args, "-t --target-directory -m -o -g -S");
  const folder = options.value("-t --target-directory");
  const sources = folder ? options.operands : options.operands.slice(0, -1);
  const target = folder ?? options.operands.at(-1) ?? "";
  const isFolder = folder !== undefined || sources.length > 1 || /(?:^|\/)\.{0,2}$/.test(target);
  const made = isFolder ? sources.map((source) => `${target}/${nameOf(source)}`) : [target];
  const [gone, arrived] = [writeEffects(command, command.program === "mv" ? sources : []), writeEffects(command, made)];
  // Moving a file to where no write counts, such as a temporary folder, is the same as removing it.
  return [...(arrived.length ? gone : withFileAction("removed", gone)), ...arrived];
}

/** `scriptOptions` give the script. Without one of them, the first operand is the script. */
function editsInPlace(command: Command, scriptOptions: string): Effect[] | undefined {
  if (!command.args.some((arg) => /^-[\dEalnprsuwz]{0,9}i|^--in-?place/.test(arg))) return undefined;
  // Whatever follows `-i` in the same word is the backup's suffix, and not more options.
  const options = new Arguments(
    command.args.map((arg) => arg.replace(/^(-[\dEalnprsuwz]{0,9}i).+/, "$1")),
    scriptOptions,
  );
  return writeEffects(command, options.operands.slice(options.has(scriptOptions) ? 0 : 1));
}

function isRemote(path: string): boolean {
  return /^[^/]{2,}:/.test(path);
}
