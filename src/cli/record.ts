import { existsSync } from "node:fs";
import { finishedCassette, refuseOutage } from "../capture/recording.js";
import { canReplay } from "../capture/replay/rerun.js";
import { selectScenario } from "../config/scenario.js";
import { Evidence } from "../gate/evidence.js";
import { resolvePolicy } from "../gate/policy.js";
import { adviceOn } from "../gate/profile.js";
import { isComparable } from "../gate/scenario.js";
import { DEFAULT_SAMPLE_RUNS } from "../gate/thresholds.js";
import type { Agent, Cassette } from "../model/cassette.js";
import { UserError } from "../model/errors.js";
import type { Settings } from "../model/settings.js";
import type { AgentTrace } from "../model/trace.js";
import { counted } from "../model/wording.js";
import { shellWord } from "../reporters/safe-text.js";
import { defaultBaselinePath, writeEnvelope } from "../store/baselines.js";
import { cassettePathOf, kindOf, scenarioNameOf } from "../store/folders.js";
import { writeBaseline } from "../store/recordings.js";
import { isRunReference } from "../store/runs.js";
import { agentIn, type LiveRun, launchOf, liveRuns, surroundingsOf } from "./agent.js";
import type { AgentFlags, OutputFlags } from "./flags.js";
import { loadInput, loadSettings } from "./input.js";
import { EXIT, type Io, tell, warner } from "./io.js";
import { loadRecording } from "./show-run.js";

interface RecordFlags extends AgentFlags, OutputFlags {
  from?: string[];
  runs?: number;
}

interface Material {
  runs: AgentTrace[];
  cassette?: Cassette;
  /** Whether the agent failed in every run that was just made. */
  isBroken?: boolean;
}

export async function record(
  words: string[],
  command: string[] | undefined,
  flags: RecordFlags,
  io: Io,
): Promise<number> {
  const [agent, [named = flags.name, ...others]] =
    flags.from && !command ? [undefined, words] : agentIn(words, command);
  if (others.length || Boolean(agent) === Boolean(flags.from)) {
    throw new UserError("Give one source of runs.", [
      "  a command:   agentdiff record -- python agent.py",
      "  a function:  agentdiff record ./agent.ts:run",
      "  saved runs:  agentdiff record --from runs/*.json",
    ]);
  }
  const settings = await loadSettings(flags.config, io);
  const out = flags.out ?? flags.outputFile;
  const hints = out === undefined ? [] : [scenarioNameOf(out)];
  // With no scenario configured, any name will do.
  const isFree = !settings.scenario && !settings.scenarios;
  const { name = named ?? hints[0] ?? "default", scenario } = selectScenario(
    settings,
    isFree ? undefined : named,
    hints,
    warner(io),
  );
  const path = out ?? defaultBaselinePath(".", name);
  if (kindOf(path) === "folder") throw new UserError(`${path}: it is a folder. Name a file.`);

  const count = flags.runs ?? scenario.sample_runs ?? DEFAULT_SAMPLE_RUNS;
  const { runs, cassette, isBroken } = agent
    ? await fromAgent(agent, flags.name ?? name, count, settings, flags, io)
    : await fromFiles(flags.from!, settings, flags, io);
  if (isBroken && existsSync(path)) {
    tell(io, `The agent failed in every run, so ${path} stays as it was.`);
    return EXIT.regression;
  }
  if (runs.length > (scenario.sample_runs ?? runs.length))
    warner(io)(
      `sample_runs is ${scenario.sample_runs}, so the next update will keep only that many of these ${runs.length} runs.`,
    );
  const baseline = { scenario: name, mode: scenario.mode ?? "statistical", runs };
  const keepsCassette = cassette && kindOf(path) !== "other";
  await (keepsCassette ? writeBaseline(path, baseline, cassette) : writeEnvelope(path, baseline));

  for (const advice of adviceOn(new Evidence(runs, [], resolvePolicy(settings, {}, scenario)))) warner(io)(advice);
  tell(io, `Wrote ${counted(runs.length, "run")} to ${path}. To see what the gate learns from them:`);
  tell(io, `  agentdiff show ${shellWord(path)}`);
  if (keepsCassette && canReplay(cassette)) {
    tell(io, `Wrote the newest one's requests to ${cassettePathOf(path)}. To run the agent on them, offline:`);
    tell(io, `  agentdiff replay ${shellWord(path)} --rerun`);
  }
  return isBroken ? EXIT.regression : EXIT.pass;
}

async function fromAgent(
  agent: Agent,
  name: string,
  count: number,
  settings: Settings,
  flags: RecordFlags,
  io: Io,
): Promise<Material> {
  const around = await surroundingsOf(settings, flags, io);
  const live = await liveRuns(launchOf(agent, name, flags), count, around, flags, io, (run) => {
    if (run.failure) refuseOutage(run);
  });
  const sound = live.findLast(({ failure }) => !failure);
  const newest: LiveRun = sound ?? live.at(-1)!;
  const siblings = live.filter((run) => run !== newest).map(({ cassette }) => cassette);
  return {
    runs: live.map(({ trace }) => trace),
    cassette: finishedCassette(newest, siblings, settings),
    isBroken: !sound,
  };
}

async function fromFiles(sources: string[], settings: Settings, flags: RecordFlags, io: Io): Promise<Material> {
  let all: AgentTrace[] = [];
  for (const source of sources) all = all.concat((await loadInput(source, flags, settings, io)).runs);
  const runs = all.slice(-(flags.runs ?? all.length));
  if (!runs.some(isComparable))
    throw new UserError(
      `${sources[0]}: no run has a step, so there is nothing to make a baseline of. Check that the agent's steps are recorded.`,
    );
  const newest = sources.at(-1)!;
  return {
    runs,
    cassette: isRunReference(newest) ? (await loadRecording(newest, flags, settings, io)).cassette : undefined,
  };
}
