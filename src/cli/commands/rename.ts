import { renameScenario } from "../../project/rename.js";
import type { InputFlags } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { workspaceOf } from "../workspace.js";

export async function rename(oldName: string, newName: string, flags: InputFlags, io: Io): Promise<number> {
  await renameScenario(oldName, newName, workspaceOf(flags, io));
  return EXIT.pass;
}
