// Describes how a local server is started, in words that are the same on every machine and hold no secret.
import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, relative, resolve, sep } from "node:path";
import { listOf, objectOf } from "../../../../adapters/fields.js";
import { mapMasks } from "../../../../core/redaction/hidden-values.js";
import { STAND_IN_KEY } from "../../../../core/redaction/known-secrets.js";
import { Redactor } from "../../../../core/redaction/redactor.js";
import { looksLikeKey } from "../../../../core/redaction/secret-values.js";
import { MASK } from "../../../../core/redaction/stand-ins.js";
import type { Cassette } from "../../../../core/schemas/cassette.js";
import type { ServerLaunch } from "../../../hooks/node/mcp-link.js";
import type { RunRecording } from "../../../run-recording.js";
import { CONNECT } from "../messages.js";
import type { ServerAddress } from "../servers.js";

/** These variables say where things are on this machine, and nothing of what a server does. */
const OF_THE_MACHINE =
  /PATH$|^(?:HOME|USER|LOGNAME|SHELL|TERM|PWD|TMPDIR|TE?MP|LANG|LC_\w+|NODE_CHANNEL_\w+|AGENTDIFF_\w+)$|_proxy$/i;
const ABSOLUTE_PATH = /(?<=^|[\s=,"']|file:\/\/)(?:[A-Za-z]:)?\/[^\s:,"']*/g;
const LAUNCHER =
  /^(?:node|nodejs|npx|npm|pnpm|pnpx|yarn|bunx?|deno|tsx|ts-node|python|py|uvx?|pipx|poetry|pdm|fastmcp|mcp|docker|podman|java|dotnet|go|ruby|php|env|(?:ba|z|da)?sh|cmd)$/;
const SUBCOMMAND = /^(?:run|exec|dlx|x|tool|cd|&&|\/[a-z])$|^\w+=(?!=)/;
const TAKES_VALUE =
  /^(?:cd|-[evwrp]|--(?:env|env-file|volume|mount|name|network|user|import|require|loader|with|from|python|directory|project|package))$/;
const SHORTEST_BARE_KEY = 20;
const IN_A_NAME = String.raw`[\w:.-]`;

/** Returns the server's own command, without an `agentdiff mcp --` before it. */
export function serverCommand({ command }: ServerLaunch): string[] {
  const dashes = command.findIndex((word, i) => word === "--" && command[i - 1] === "mcp");
  const isOurs = dashes > 0 && command.slice(0, dashes).some((word) => /agentdiff|\bcli\.c?js$/.test(word));
  return isOurs ? command.slice(dashes + 1) : command;
}

/** `project` is the agent's folder. `inheritsAll` says that the server gets the agent's whole environment. */
export function addressOf(
  launch: ServerLaunch,
  project: string,
  run: RunRecording,
  inheritsAll: boolean,
): ServerAddress {
  const { env, variables } = launch;
  const command = serverCommand(launch);
  const secrets = new Redactor(undefined, env);
  const portable = (text: string): string => withoutMachine(withVariableNames(text, run), project);
  const values = (inheritsAll ? variables : Object.keys(env)).map((name) => env[name]!);
  mapMasks([values, command], [values.map((value) => secrets.text(value)), secrets.commandLine(command)], (secret) => {
    run.redactor.learn(String(secret));
    return MASK;
  });
  for (const text of [...values, ...command].map(portable)) {
    for (const key of unnamedKeysIn(text)) run.redactor.learn(key);
    // Redacting a secret puts the variable that it came from among the cassette's `key_variables`.
    run.redactor.text(text);
  }

  const words = run.redactor.commandLine([programOf(command[0]!), ...command.slice(1).map(portable)]) as string[];
  // A secret's variable is left out, since a machine without the secret may not set it at all.
  const settings = variables
    .filter((name) => env[name] && !OF_THE_MACHINE.test(name) && !secrets.secretVariables.has(name))
    .map((name) => [name, run.redactor.text(portable(env[name]!))]);
  const folder = portable(resolve(launch.cwd));
  return {
    name: nameOf(words),
    input: {
      command: words,
      ...(folder !== "." && { folder }),
      ...(settings.length > 0 && { variables: Object.fromEntries(settings) }),
    },
  };
}

/** Finds the keys that no flag or name marks, such as one that is an argument by itself or a part of a URL. */
function unnamedKeysIn(text: string): string[] {
  const words = [text, ...text.split(/[\s=/,?&"']+/)];
  return words.filter((word) => word.length >= SHORTEST_BARE_KEY && /^\w[\w+/-]+=*$/.test(word) && looksLikeKey(word));
}

/** A URL with a password comes from a variable, whose other parts differ between machines too. */
function withVariableNames(text: string, { redactor, traffic }: RunRecording): string {
  let named = text;
  for (const [name, value] of redactor.secretVariables) {
    if (!/:\/\/\S*@/.test(value) || !named.includes(value)) continue;
    named = named.replaceAll(value, `[$${name}]`);
    const standIn = redactor.text(value).replaceAll(MASK, STAND_IN_KEY);
    if (traffic) traffic.standIns[name] = standIn;
  }
  return named;
}

function programOf(path: string): string {
  return path
    .replace(/.*[\\/]/, "")
    .replace(/\.(?:exe|cmd|bat)$/i, "")
    .replace(/^(python|node)(?:js|[\d.]*)$/, "$1");
}

/** Makes the project's paths relative, keeps only the last name of any other path, and drops loopback ports. */
function withoutMachine(text: string, project: string): string {
  const slashed = (path: string): string => path.replaceAll(sep, "/");
  const spellings = (folder: string): string[] => [realpathSync(folder), resolve(folder)].map(slashed);
  const [roots, temporary] = [spellings(project), spellings(tmpdir())];
  const portablePath = (path: string): string => {
    const installed = /\/(?:node_modules|site-packages)\/(?!.*\/node_modules\/)(.*)/.exec(path)?.[1];
    if (installed) return `[...]/${installed}`;
    const root = roots.find((one) => `${path}/`.startsWith(`${one}/`));
    if (root) return slashed(relative(root, path)) || ".";
    const scratch = temporary.find((one) => `${path}/`.startsWith(`${one}/`));
    const isAbove = roots.some((one) => one.startsWith(`${path}/`));
    // The first name in the temporary folder is random, and the folders above the project differ between checkouts.
    if (isAbove || scratch === path || scratch === dirname(path)) return "[...]";
    return path.replace(/\/$/, "").replace(/.*\//, "[...]/");
  };
  const word = slashed(text);
  // Only a word that is nothing but a path can have spaces in it.
  const isOnePath =
    /^(?:[A-Za-z]:)?\/[^:,"']*$/.test(word) && (!/\s/.test(word) || roots.some((root) => /\s/.test(root)));
  const withoutPaths = isOnePath ? portablePath(word) : word.replace(ABSOLUTE_PATH, portablePath);
  return withoutPaths.replace(/\b(localhost|127\.0\.0\.1):\d+/g, "$1:[...]");
}

/** A server is named after its script, package or image, with no version. */
function nameOf(command: readonly string[]): string {
  const isForShell = /^(?:(?:ba|z|da)?sh|cmd)$/.test(command[0]!);
  const words = isForShell ? command.flatMap((word) => word.split(/\s+/)) : command;
  const isSubject = (word: string, i: number): boolean =>
    /^[^-]/.test(word) &&
    !LAUNCHER.test(programOf(word)) &&
    !SUBCOMMAND.test(word) &&
    !TAKES_VALUE.test(words[i - 1] ?? "");
  const subject = words.find(isSubject);
  // A program that is given as text has no name.
  if (!subject || /[\n(;]/.test(subject)) return command[0]!;
  return subject.replace(/^["']|["']$/g, "").replace(/^(?:\[\.\.\.\]|\.)\/|(?<=.)(?:@|==|:)[^/]*$/g, "");
}

/** Returns a pattern for each word of each recorded command, by which a hook knows a server before it is started. */
export function recordedCommands({ exchanges, volatile }: Cassette): string[][] {
  const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const patternOf = (word: string, i: number): string => {
    const fixed = [...volatile.keys()].reduce((text, token) => text.replaceAll(token, "[...]"), word);
    // What was an absolute path may now be relative, or `.` alone.
    const parts = fixed.split(/\[[^\]]*\]|[\s=,:"'/]/).filter((part) => part && part !== ".");
    // The server `mcp` is not the task `build:mcp`. A program's name is stored without its version and extension.
    const start = /^(?:\[\.\.\.\]\/)?\w/.test(fixed) ? `(?<!${IN_A_NAME})` : "";
    const end = i > 0 && /\w$/.test(fixed) ? `(?!${IN_A_NAME})` : "";
    return start + parts.map(escaped).join(".*") + end;
  };
  return exchanges.flatMap(({ request }) => {
    const command = request.kind === "mcp" && request.method === CONNECT ? listOf(objectOf(request.input).command) : [];
    return command.length ? [command.map((word, i) => patternOf(String(word), i))] : [];
  });
}
