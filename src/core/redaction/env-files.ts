import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { Environment } from "../environment.js";
import { fileError, UserError } from "../errors.js";

/** This matches `.env`, `.env.test.local`, `app.prod.env`, and the files of direnv, Upsun, Flask and Wrangler. */
const ENV_FILE = /^(?:\.env(?:rc|ironment)?(?:[._-][\w.-]+)?|[\w.-]+\.env|\.flaskenv|\.dev\.vars(?:\.[\w-]+)?)$/;
/**
 * These files are skipped. A sample has no real values, and an encrypted file, an archive or a swap file is not text.
 */
const SKIPPED_FILE =
  /(?:^|[._-])(?:example|sample|template|tmpl|dist|schema|vault|enc|encrypted|gpg|age|secret|zip|gz|sw[a-p])(?:\.|$)/;
const COMMON_FOLDERS = ["config", "env"];

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path));
}

/**
 * Reads the variables of `.env` and `.env.local`. Most agents load these without overriding variables that are already
 * set. Unless agentdiff reads them too, its own variables would hide the base URLs in them, and a gateway's key would
 * go to the provider.
 */
export function dotenvIn(folder: string): Environment {
  return { ...readEnvFile(join(folder, ".env")), ...readEnvFile(join(folder, ".env.local")) };
}

/**
 * Reads every env file that an agent in `folder` may load, so that the secrets in them can be masked. Loaders search
 * upwards, so the folders above it in its repository count too. The files that the agent most likely uses come first.
 */
export function envFilesFor(folder: string): Environment[] {
  const folders = [resolve(folder)];
  const isRepositoryRoot = (one: string): boolean => existsSync(join(one, ".git"));
  while (!isRepositoryRoot(folders.at(-1)!) && dirname(folders.at(-1)!) !== folders.at(-1))
    folders.push(dirname(folders.at(-1)!));
  const searched = [
    ...(isRepositoryRoot(folders.at(-1)!) ? folders : folders.slice(0, 1)),
    ...COMMON_FOLDERS.map((name) => join(folder, name)),
  ];
  const paths = searched.flatMap((one) =>
    namesIn(one)
      .filter((name) => isEnvFile(name) && !SKIPPED_FILE.test(name))
      .map((name) => join(one, name)),
  );
  return [dotenvIn(folder), ...paths.map(readEnvFile)];
}

function namesIn(folder: string): string[] {
  try {
    return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
  } catch (error) {
    throw fileError(folder, error);
  }
}

function readEnvFile(path: string): Environment {
  let bytes: Buffer;
  try {
    // A Python virtual environment may be a folder named `.env`.
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return {};
    bytes = readFileSync(path);
  } catch (error) {
    throw fileError(path, error);
  }
  // UTF-16 with no byte order mark can pass as UTF-8, and only its zero bytes reveal it.
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new UserError(`${path}: it is not UTF-8 text, so the secrets in it cannot be masked. Save it as UTF-8.`);
  const entries = Object.entries(parseEnv(new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n")));
  // Node's parser treats earlier lines that have no `=`, such as a shell's `if`, as part of the next name.
  return Object.fromEntries(
    entries.map(([name, value]) => [name.replace(/^.*\n|[^\S\n]*export /gs, "").trim(), value]),
  );
}
