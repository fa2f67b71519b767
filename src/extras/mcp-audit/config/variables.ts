// Fills in what a config leaves to the environment, as its client would.

import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { showName } from "../../../core/display.js";
import type { Environment } from "../../../core/environment.js";
import { UserError } from "../../../core/errors.js";
import type { KnownSecrets } from "../../../core/redaction/known-secrets.js";
import { readText } from "../../../project/store/read.js";
import type { Endpoint, Program, Server } from "../server.js";

/** This matches `${{ secrets.X }}`, `${X}`, `${X:-default}`, `${env:X}`, `{env:X}`, and a bare `$X`. */
const REFERENCE =
  /\$\{\{\s*([^{}\s]+)\s*\}\}|\$\{([^{}]+?)(?::-([^{}]*))?\}|\{((?:env|file):[^{}]+)\}|\$([A-Z_][A-Z_\d]*)\b/g;
const CLIENT_FOLDER =
  /[\\/]\.(?:vscode|cursor|gemini|codex|zed|roo|claude|opencode|devcontainer|continue(?:[\\/]mcpServers)?)$/;

/** Returns only what the file itself says: each reference is replaced by its default, or else by `standIn`. */
export function withoutReferences(text: string, standIn = ""): string {
  return text.replace(REFERENCE, (_, __, ___, fallback) => fallback || standIn);
}

/**
 * Returns the server's command or URL with its variables filled in. Any secret that this brings in is added to
 * `secrets`.
 */
export function resolveAddress(server: Server, env: Environment, secrets: KnownSecrets): Program | Endpoint {
  const folder = server.project ?? dirname(resolve(server.file)).replace(CLIENT_FOLDER, "");
  const builtIn = new Map([
    ["workspaceFolder", folder],
    ["workspaceFolderBasename", basename(folder)],
    ["CLAUDE_PROJECT_DIR", folder],
    ["CLAUDE_PLUGIN_ROOT", folder],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  const pathTo = (path: string): string => resolve(folder, path.replace(/^~(?=[\\/]|$)/, homedir));

  const lookUp = (reference: string, fallback?: string): string => {
    if (builtIn.has(reference)) return builtIn.get(reference)!;
    const name = variableFor(reference);
    const isFile = reference.startsWith("file:");
    const value = isFile
      ? readText(pathTo(reference.slice("file:".length))).trim()
      : env[name] || (fallback ?? env[name]);
    if (value === undefined) throw new UserError(`it needs the variable ${showName(name)}. Set it.`);
    // A value that is kept out of the file may be a secret, whatever its name. A path is not masked, since an error is
    // more useful with it.
    if (value !== fallback && !/^(?:[/~.]|\w:\\)/.test(value)) secrets.learn(value);
    return value;
  };
  const fill = (text: string, takesBare = false): string =>
    text.replace(REFERENCE, (whole, hub, braced, fallback, prefixed, bare) => {
      // In an argument, a bare `$X` is left for a shell to fill in.
      if (bare) return takesBare && env[bare] !== undefined ? lookUp(bare) : whole;
      return lookUp(hub ?? braced ?? prefixed, fallback);
    });
  const fillTable = (table: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(table).map(([name, value]) => [name, fill(value, true)]));

  const { program, endpoint } = server;
  if (endpoint) return { ...endpoint, url: fill(endpoint.url, true), headers: fillTable(endpoint.headers) };
  const { words, envFile, cwd = "." } = program!;
  const fromFile = envFile ? (parseEnv(readText(pathTo(fill(envFile)))) as Record<string, string>) : {};
  const own = { ...fromFile, ...fillTable(program!.env) };
  for (const [name, value] of Object.entries(own)) secrets.learnVariable(name, value);
  // mcp-remote and shells fill in their arguments from the entry's own variables.
  const isOwn = (word: string): boolean =>
    Object.keys(own).some((name) => word.includes(`\${${name}}`) && env[name] === undefined);
  return { words: words.map((word) => (isOwn(word) ? word : fill(word))), env: own, cwd: pathTo(fill(cwd)) };
}

/** A client would prompt the user for `${input:key}`. A scan cannot, so it reads the variable MCP_INPUT_KEY. */
function variableFor(reference: string): string {
  const input = /^inputs?[:.](.+)/.exec(reference)?.[1];
  return input ? `MCP_INPUT_${input.replace(/\W/g, "_").toUpperCase()}` : reference.replace(/^(?:env:|secrets\.)/, "");
}
