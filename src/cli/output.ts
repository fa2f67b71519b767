import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UserError } from "../core/errors.js";
import { isTraceName } from "../project/store/folders.js";
import { type OutputFlags, outOf } from "./flags.js";
import { type Io, print } from "./io.js";

/** Gives the file that --out names. It refuses an input, and a trace's name inside a folder that is an input. */
export function outputFile(flags: OutputFlags, inputs: readonly (string | undefined)[]): string | undefined {
  const file = outOf(flags);
  if (file === undefined || file === "-") return undefined;
  const identities = inputs.flatMap((input) => (input === undefined ? [] : (identityOf(input) ?? resolve(input))));
  if (identities.includes(identityOf(file) ?? resolve(file)))
    throw new UserError(`${file}: it is an input, and the output would overwrite it. Name another file.`);
  if (isTraceName(file) && identities.includes(identityOf(dirname(file)) ?? resolve(dirname(file))))
    throw new UserError(`${file}: it is in a suite's folder, where it stands for a scenario. Name another folder.`);
  return file;
}

/** Identifies a file, whatever its path. A device or a pipe has no content to lose, so it equals nothing else. */
function identityOf(path: string): string | symbol | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    return stats.isFile() || stats.isDirectory() ? `${stats.dev} ${stats.ino}` : Symbol(path);
  } catch {
    return undefined;
  }
}

export async function deliver(pieces: Iterable<string>, file: string | undefined, io: Io): Promise<void> {
  if (file === undefined) await print(io, pieces);
  else await (await import("../project/store/write.js")).writeWhole(file, pieces);
}
