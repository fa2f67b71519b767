import { stringifyJson } from "../../core/json.js";
import { printable } from "../../reporters/safe-text.js";
import type { InputFlags, OutputFlags } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { deliver, outputFile } from "../output.js";
import { workspaceOf } from "../workspace.js";

export async function convert(file: string, flags: InputFlags & OutputFlags, io: Io): Promise<number> {
  const out = outputFile(flags, [file]);
  const workspace = workspaceOf(flags, io);
  const { runs } = await workspace.loadRuns(file, await workspace.loadSettings());
  await deliver(
    runs.map((run) => `${printable(stringifyJson(run))}\n`),
    out,
    io,
  );
  return EXIT.pass;
}
