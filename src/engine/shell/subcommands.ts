// This module classifies any program with subcommands, known or not, by their verb. For example, `gh pr view` reads,
// `gh pr merge` changes and `gh repo delete` destroys.
import { verbOf, wordSet } from "../verbs.js";
import type { Command } from "./command.js";
import { changes, destroys, type Effect, runs } from "./effect.js";

const DEEPEST_SUBCOMMAND = 4;
const READ_ONLY = wordSet(
  "get list ls ps view show describe search find cat logs status info version help whoami why outdated",
);
/** These only read too, but may also name a group of subcommands, as in `gcloud compute images delete`. */
const READ_ONLY_OR_GROUPS = wordSet("log checks comments history top images tree env events output");
const DESTROYS = wordSet(
  "delete del destroy drop erase flush nuke prune purge rb rm rmi terminate truncate unpublish wipe yank",
);
/** These verbs are common on command lines, and are not among the verbs for tool names. */
const CHANGES = wordSet("cordon deprecate drain mb mv ready rerun review scale taint uncordon");
/** `prisma migrate` changes a database, and `prisma migrate status` does not. */
const CHANGES_OR_GROUPS = wordSet("deploy migrate");
/** These work on a local copy of something, or start a program. */
const LOCAL = wordSet("build checkout clone exec init install login port pull serve");
/** These are verbs too, but as a first word they name a group of subcommands, as in `gh issue`. */
const GROUPS = wordSet(
  "comment file flag invoice issue label mail message order process record release schedule store tag",
);
/** For these, `add` and `remove` only affect dependencies. Only a task such as `publish` or `deploy` is a change. */
const PACKAGE_MANAGERS = wordSet(`
  npm pnpm yarn bun deno pip pipx uv poetry pipenv pdm hatch conda mamba micromamba cargo rustup go gem bundle composer
  dotnet mvn gradle make just task apt apt-get apk dnf yum brew nvm pyenv playwright`);
const REGISTRY_TASK = /^(?:publish|unpublish|deprecate|deploy|release|push|upload|yank|migrate)$/;
const DATABASE_RESET = /^(?:db|database|migrate)[:-](?:drop|reset|wipe|fresh)$/;

/** A word after an option may be its value, as in `kubectl -n shop delete`, so it counts only as a plain verb. */
function subcommandsOf(args: readonly string[]): string[] {
  const words: string[] = [];
  for (let i = 0; i < args.length && words.length < DEEPEST_SUBCOMMAND && args[i] !== "--"; i++) {
    const arg = args[i]!;
    if (arg[0] === "-") continue;
    const isWord = /^[a-z][a-z\d]{0,29}(?:[:_-][a-z\d]{1,29}){0,5}$/.test(arg) && !/\d.*\d.*\d/.test(arg);
    if (/^-[^=]*$/.test(args[i - 1] ?? "")) {
      if (
        isWord &&
        /^[a-z]+$/.test(arg) &&
        (DESTROYS.has(arg) || READ_ONLY.has(arg) || (!words.length && verbOf(arg).word))
      )
        words.push(arg);
    } else if (isWord) words.push(arg);
    else break;
  }
  return words;
}

export function bySubcommand({ program, args }: Command): Effect[] {
  const words = subcommandsOf(args);
  const upTo = (end: number): string => [program, ...words.slice(0, end)].join(" ");
  if (PACKAGE_MANAGERS.has(program)) return packageManagerEffects(program, words);
  const special = byOptions(program, words, args);
  if (special) return special;
  let fallback = runs(upTo(1));
  for (const [i, word] of words.entries()) {
    // The first word after `aws` is a service, and one of them is called `logs`.
    if (i === 0 && (GROUPS.has(word) || program === "aws")) continue;
    const text = upTo(i + 1);
    if (DATABASE_RESET.test(words.slice(0, i + 1).join(":"))) return destroys(text);
    for (const part of word.split(/[:_-]/)) {
      if (DESTROYS.has(part)) return destroys(text);
      if (READ_ONLY.has(part)) return [];
      if (LOCAL.has(part) || text === "docker run") return runs(text);
      const verb = verbOf(part);
      if (READ_ONLY_OR_GROUPS.has(part) || (verb.word && !verb.isWrite)) fallback = [];
      else if (CHANGES_OR_GROUPS.has(part) || GROUPS.has(part)) fallback = changes(text);
      else if (verb.isWrite || CHANGES.has(part)) return changes(text);
    }
  }
  return fallback;
}

function packageManagerEffects(program: string, words: readonly string[]): Effect[] {
  const [first = "", second = ""] = words;
  const task = first === "run" && second && !/^(?:go|cargo|dotnet)$/.test(program) ? second : first;
  const text = [
    program,
    ...(task === first || program !== "npm" ? [] : ["run"]),
    /^(?:i|ci|add)$/.test(task) ? "install" : task,
  ]
    .join(" ")
    .trimEnd();
  if (/^(?:unpublish|yank)$/.test(task) || DATABASE_RESET.test(task)) return destroys(text);
  if (task.split(/[:_-]/).some((part) => REGISTRY_TASK.test(part))) return changes(text);
  // `uv pip list` is `pip list`.
  const verb = first === "pip" ? second : first;
  return READ_ONLY.has(verb) || /^(?:freeze|tree|env|doc)$/.test(verb) ? [] : runs(text);
}

/** Handles the commands whose verb alone would mislead. */
function byOptions(program: string, words: readonly string[], args: readonly string[]): Effect[] | undefined {
  const has = (...options: string[]): boolean => args.some((arg) => options.includes(arg));
  const line = [program.replace("-compose", " compose"), ...words.slice(0, 2)].join(" ");
  if (/^(?:terraform|tofu) apply/.test(line) && has("-destroy", "--destroy")) return destroys(`${program} destroy`);
  if (/^(?:helm uninstall|supabase db reset)/.test(line)) return destroys(program === "helm" ? "helm uninstall" : line);
  if (/^(?:helm install|(?:pulumi|railway) up)/.test(line)) return changes(`${program} ${words[0]}`);
  if (line === "gh workflow run") return changes(line);
  if (/^(?:docker|podman) compose/.test(line) && has("down") && has("-v", "--volumes"))
    return destroys("docker compose down --volumes");
  // Agents start and stop containers as they do any other process of their own.
  if (/^(?:docker|podman) (?:compose|start|stop|restart|kill|tag|create|cp)/.test(line))
    return has("ps", "logs", "config") ? [] : runs(line.split(" ", 2).join(" "));
  if (/^(?:aws s3|gsutil|gcloud storage) (?:cp|sync|rsync)/.test(line)) {
    const text = line.split(" ", program === "gsutil" ? 2 : 3).join(" ");
    const [source, target] = args
      .slice(args.findIndex((arg) => /^(?:cp|sync|rsync)$/.test(arg)) + 1)
      .filter((arg) => arg[0] !== "-");
    if (has("--delete")) return destroys(`${text} --delete`);
    return source?.includes("://") && !target?.includes("://") ? runs(text) : changes(text);
  }
  return undefined;
}
