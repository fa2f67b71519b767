import { refuseOutage } from "../capture/recording.js";
import { UserError } from "../model/errors.js";
import type { RunList } from "../model/replay-report.js";
import { REPORT_VERSION } from "../model/versions.js";
import { renderJson } from "../reporters/json.js";
import { agentIn, launchOf, liveRuns, surroundingsOf } from "./agent.js";
import { type AgentFlags, type OutputFlags, wantsJson } from "./flags.js";
import { loadSettings } from "./input.js";
import { EXIT, type Io, print } from "./io.js";

interface RunFlags extends AgentFlags, OutputFlags {
  runs?: number;
}

export async function run(words: string[], command: string[] | undefined, flags: RunFlags, io: Io): Promise<number> {
  const isJson = wantsJson("run", flags);
  const [agent, others] = agentIn(words, command);
  if (!agent || others.length)
    throw new UserError('Name the agent, as in "agentdiff run -- python agent.py" or "agentdiff run ./agent.ts:run".');
  const around = await surroundingsOf(await loadSettings(flags.config, io), flags, io);
  const launch = launchOf(agent, flags.name ?? "default", flags);
  const runs = await liveRuns(launch, flags.runs ?? 1, around, flags, io, async (one) => {
    if (!isJson) await print(io, [`${one.summary.id}\n`]);
    refuseOutage(one);
  });
  const summaries = runs.map(({ summary }) => summary).reverse();
  const list: RunList = {
    kind: "agentdiff_run_list",
    schema_version: REPORT_VERSION,
    total: runs.length,
    runs: summaries,
  };
  if (isJson) await print(io, renderJson(list));
  return runs.every(({ trace }) => trace.success) ? EXIT.pass : EXIT.regression;
}
