import { type OutputFlags, type StoreFlags, wantsJson } from "../../cli/flags.js";
import { EXIT, type Io } from "../../cli/io.js";
import { printView } from "../../cli/view.js";
import { workspaceOf } from "../../cli/workspace.js";
import { listPacks } from "./listing.js";
import { renderPacks } from "./reporter.js";

export async function list(flags: StoreFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("packs list", flags);
  const workspace = workspaceOf(flags, io);
  await printView(await listPacks(workspace.root, await workspace.loadSettings()), isJson, renderPacks, io);
  return EXIT.pass;
}
