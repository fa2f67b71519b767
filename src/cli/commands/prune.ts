import { type PruneOptions, pruneStore } from "../../project/store/prune.js";
import { renderPruning } from "../../reporters/prune.js";
import { type OutputFlags, type StoreFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

export async function prune(flags: StoreFlags & OutputFlags & PruneOptions, io: Io): Promise<number> {
  const isJson = wantsJson("prune", flags);
  const { store, warn } = workspaceOf(flags, io);
  await printView(pruneStore(store, flags, warn), isJson, renderPruning, io);
  return EXIT.pass;
}
