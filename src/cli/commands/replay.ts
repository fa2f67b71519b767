import { type ReplayOptions, replayRecording } from "../../check/replay.js";
import { renderReplay } from "../../reporters/replay.js";
import { renderRun } from "../../reporters/runs.js";
import { type AgentFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io, tell } from "../io.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

export async function replay(
  words: string[],
  command: string[] | undefined,
  flags: AgentFlags & OutputFlags & ReplayOptions,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("replay", flags);
  const result = await replayRecording(words, command, flags, workspaceOf(flags, io));
  if ("recorded" in result) {
    await printView(result.recorded, isJson, renderRun, io);
    return EXIT.pass;
  }
  await printView(result.report, isJson, renderReplay, io);
  if (result.diffCommand)
    for (const line of ["To see what the agent now does:", `  ${result.diffCommand}`]) tell(io, line);
  return result.report.passed ? EXIT.pass : EXIT.regression;
}
