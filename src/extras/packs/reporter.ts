import { showName } from "../../core/display.js";
import type { RenderOptions } from "../../reporters/options.js";
import { TerminalPage } from "../../reporters/terminal-page.js";
import type { PackList } from "./schema.js";

export function renderPacks({ packs, unused }: PackList, options: RenderOptions): string {
  const page = new TerminalPage(options);
  if (!packs.length) page.paragraph("The config names no pack. To load one, add a [packs.NAME] table.");
  for (const pack of packs) {
    page.blank();
    page.labelled(showName(pack.name), `${pack.package} ${pack.version ?? ""}`.trim(), 0, page.chalk.bold);
    if (pack.description) page.paragraph(pack.description, 2);
    for (const kind of ["scenarios", "expectations", "adapters"] as const)
      if (pack[kind].length) page.labelled(kind.padEnd(12), pack[kind].map(showName).join(", "), 2, page.chalk.dim);
  }
  if (unused.length)
    page.heading(`Installed, but not named in the config, so not loaded: ${unused.join(", ")}.`, String);
  return page.toString();
}
