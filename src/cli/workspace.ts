import { Workspace } from "../project/workspace.js";
import type { InputFlags } from "./flags.js";
import { type Io, tell } from "./io.js";
import { launcherOf } from "./launcher.js";

export function workspaceOf({ config, store, db, adapter }: InputFlags, io: Io): Workspace {
  return new Workspace(
    { config, store: store ?? db, adapter },
    {
      env: io.env,
      stdin: io.stdin,
      interrupts: io.interrupts,
      atEnd: (work) => io.endings?.push(work),
      tell: (line) => tell(io, line),
      launcher: launcherOf(io).join(" "),
      loadPacks: io.loadPacks,
    },
  );
}
