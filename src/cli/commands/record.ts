import type { RecordOptions } from "../../check/record/new-baseline.js";
import { recordBaselines } from "../../check/record/record.js";
import { type AgentFlags, type OutputFlags, outOf, runsOf, type SuiteFlags } from "../flags.js";
import { EXIT_BY_STATUS, type Io } from "../io.js";
import { workspaceOf } from "../workspace.js";

type RecordFlags = AgentFlags & OutputFlags & SuiteFlags & RecordOptions;

export async function record(
  words: string[],
  command: string[] | undefined,
  flags: RecordFlags,
  io: Io,
): Promise<number> {
  const options = { ...flags, runs: runsOf(flags), out: outOf(flags) };
  return EXIT_BY_STATUS[await recordBaselines(words, command, options, workspaceOf(flags, io))];
}
