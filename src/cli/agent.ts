// What `run`, `record` and `replay` share: the agent that the command line names, and the runs made of it.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { dotenvIn } from "../capture/environment.js";
import { isFunctionName } from "../capture/launch.js";
import type { Capture } from "../capture/outcome.js";
import { finishedCassette, lastWords, refuseBlank } from "../capture/recording.js";
import { captureRun, type Launch, type Surroundings } from "../capture/session.js";
import { isUrlVariable } from "../capture/upstreams.js";
import type { Agent } from "../model/cassette.js";
import { fileError, UserError } from "../model/errors.js";
import type { Settings } from "../model/settings.js";
import type { RunSummary } from "../model/stored-run.js";
import { runInBrief } from "../reporters/runs.js";
import { storeRun } from "../store/recordings.js";
import type { AgentFlags } from "./flags.js";
import { readOptionsOf } from "./input.js";
import { type Io, tell, warner } from "./io.js";
import { storeOf } from "./locations.js";

/** The agent after `--` or named as MODULE:FUNCTION, and the other words. */
export function agentIn(
  words: readonly string[],
  command: readonly string[] | undefined,
): [Agent | undefined, string[]] {
  if (command?.length === 0) throw new UserError("Nothing follows --. Give the command that runs your agent there.");
  if (command) return [{ command: [...command] }, [...words]];
  const named = words.find(isFunctionName);
  return [named === undefined ? undefined : { function: named }, words.filter((word) => word !== named)];
}

export function launchOf(agent: Agent, name: string, { input, timeout }: AgentFlags): Launch {
  return { agent, name, cwd: resolve("."), input: inputText(input), timeout };
}

export function inputText(input: string | undefined): string | undefined {
  if (!input?.startsWith("@")) return input;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(input.slice(1)));
    return text.replaceAll("\r\n", "\n").trimEnd();
  } catch (error) {
    throw fileError(input.slice(1), error);
  }
}

export async function surroundingsOf(settings: Settings, flags: AgentFlags, io: Io): Promise<Surroundings> {
  const warned = new Set<string>();
  return {
    settings,
    env: io.env,
    interrupted: io.interrupts(),
    readOptions: await readOptionsOf(flags, settings, io),
    warn: (message) => warned.size < warned.add(message).size && warner(io)(message),
    onProgress: (status) => tell(io, `  ${status}`),
  };
}

export interface LiveRun extends Capture {
  summary: RunSummary;
}

/** Runs the agent live, one run after another, and stores each as it ends. `vet` may end the series by throwing. */
export async function liveRuns(
  launch: Launch,
  count: number,
  around: Surroundings,
  flags: AgentFlags,
  io: Io,
  vet: (run: LiveRun) => void | Promise<void>,
): Promise<LiveRun[]> {
  for (const name of Object.keys(dotenvIn(launch.cwd)))
    if (isUrlVariable(name) && !io.env[name]) tell(io, `${name} is taken from .env.`);
  const runs: LiveRun[] = [];
  while (runs.length < count) {
    const capture = await captureRun(launch, around);
    refuseBlank(capture);
    const siblings = runs.slice(-MOST_SIBLINGS).map(({ cassette }) => cassette);
    const summary = await storeRun(
      storeOf(flags, io),
      capture.trace,
      finishedCassette(capture, siblings, around.settings),
    );
    runs.push({ ...capture, summary });
    const outcome = capture.failure ? `failed: it ${capture.failure}. ` : "";
    tell(io, `Run ${runs.length} of ${count} (${summary.id}): ${outcome}${runInBrief(summary)}`);
    if (capture.failure) for (const line of lastWords(capture.stderr)) tell(io, line);
    await vet(runs.at(-1)!);
  }
  return runs;
}

/** Enough to tell what varies, and it keeps a long series linear. */
const MOST_SIBLINGS = 4;
