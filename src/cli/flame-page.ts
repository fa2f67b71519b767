// Handles the `--html` flag, which writes a flame graph as a page.
import { UserError } from "../core/errors.js";
import type { FlameReport } from "../core/schemas/figures.js";
import { writeWhole } from "../project/store/write.js";
import { type Io, tell } from "./io.js";
import { outputFile } from "./output.js";

/** Returns the file that `--html` names. It must end in .html, and may not be one of `inputs`. */
export function flamePageFile(html: string | undefined, inputs: readonly (string | undefined)[]): string | undefined {
  // A user who forgets the page's name, as in `--html results.json`, would otherwise overwrite those results.
  if (html !== undefined && !/\.html?$/i.test(html))
    throw new UserError(`--html ${html}: name a file that ends in .html.`);
  return outputFile({ out: html }, inputs);
}

export async function writeFlamePage(report: FlameReport, file: string, io: Io): Promise<void> {
  await writeWhole(file, [(await import("../reporters/html/flame-page.js")).renderFlamePage(report)]);
  tell(io, `The flame graph is in ${file}.`);
}
