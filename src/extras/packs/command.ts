import { type OutputFlags, type StoreFlags, wantsJson } from "../../cli/flags.js";
import { EXIT, type Io } from "../../cli/io.js";
import { printView } from "../../cli/view.js";
import { rootOf } from "../../cli/workspace.js";
import { loadSettings } from "../../project/workspace.js";
import { listPacks } from "./listing.js";
import { renderPacks } from "./reporter.js";

export async function packs(flags: StoreFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("packs list", flags);
  await printView(await listPacks(rootOf(flags), await loadSettings(flags.config, io)), isJson, renderPacks, io);
  return EXIT.pass;
}
