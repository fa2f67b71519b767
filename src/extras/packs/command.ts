import { listPacks } from "../packs/listing.js";
import { renderPacks } from "../reporters/packs.js";
import { type OutputFlags, type StoreFlags, wantsJson } from "./flags.js";
import { loadSettings } from "./input.js";
import { EXIT, type Io } from "./io.js";
import { rootOf } from "./locations.js";
import { printView } from "./view.js";

export async function packs(flags: StoreFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("packs list", flags);
  await printView(await listPacks(rootOf(flags), await loadSettings(flags.config, io)), isJson, renderPacks, io);
  return EXIT.pass;
}
