import { stringifyJson } from "../../core/json.js";
import { loadInput, loadSettings } from "../../project/workspace.js";
import { printable } from "../../reporters/safe-text.js";
import type { InputFlags, OutputFlags } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { deliver, outputFile } from "../output.js";

export async function convert(file: string, flags: InputFlags & OutputFlags, io: Io): Promise<number> {
  const out = outputFile(flags, [file]);
  const { runs } = await loadInput(file, flags, await loadSettings(flags.config, io), io);
  await deliver(
    runs.map((run) => `${printable(stringifyJson(run))}\n`),
    out,
    io,
  );
  return EXIT.pass;
}
