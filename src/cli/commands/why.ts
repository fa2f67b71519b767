import { explainLastCheck, type WhyOptions } from "../../check/why/why.js";
import { renderWhy } from "../../reporters/why.js";
import { type InputFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

export async function why(
  name: string | undefined,
  flags: InputFlags & OutputFlags & WhyOptions,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("why", flags);
  const report = await explainLastCheck(name, flags, workspaceOf(flags, io));
  await printView(report, isJson, renderWhy, io);
  return report.status === "found" || report.status === "no_part" ? EXIT.pass : EXIT.couldNotRun;
}
