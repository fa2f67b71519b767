import { inspect } from "../../project/inspect.js";
import { renderProfile } from "../../reporters/profile.js";
import { renderRun } from "../../reporters/runs.js";
import { type InputFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

export async function show(
  source: string,
  flags: InputFlags & OutputFlags & { scenario?: string },
  io: Io,
): Promise<number> {
  const isJson = wantsJson("show", flags);
  const view = await inspect(source, flags.scenario, workspaceOf(flags, io));
  if (view.kind === "agentdiff_run_report") await printView(view, isJson, renderRun, io);
  else await printView(view, isJson, renderProfile, io);
  return EXIT.pass;
}
