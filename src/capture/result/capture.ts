// Turns a finished run's recording into its capture: a redacted trace and a redacted cassette.

import { StepList } from "../../adapters/step-list.js";
import { ALL_ORIGINS } from "../../core/api-requests.js";
import { UserError } from "../../core/errors.js";
import { type Json, stringifyJson } from "../../core/json.js";
import { withCosts } from "../../core/pricing/costs.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { redactTrace, withRedactionVersion } from "../../core/redaction/traces.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { type AgentTrace, isAnswerCutOff, isAnsweredModelCall } from "../../core/schemas/trace.js";
import { withStartTime } from "../../engine/times/run-times.js";
import type { Launch } from "../../project/config/launch.js";
import type { HeldTurn } from "../conversation/conversation.js";
import { userIdOf } from "../conversation/simulator.js";
import { finishedTurns, recordedTurns, withTurns } from "../conversation/turns.js";
import { redactExchanges, storedAgent } from "../exchanges/redact.js";
import type { Ending } from "../process/child.js";
import { withoutRepeatedPolls } from "../protocols/background.js";
import { withReferences } from "../replay/references.js";
import { localClock, type Period } from "../replay/times.js";
import type { RunEnvironment } from "../run-environment.js";
import type { RunRecording } from "../run-recording.js";
import { type CodeSeen, watchedCodeOf } from "../sources/watched-code.js";
import { assemble } from "../steps/assemble.js";
import { isUrlVariable } from "../transports/http/upstreams.js";
import { withCompactReply } from "./compact-replies.js";
import { withoutTimes } from "./overlaps.js";
import { returnedRuns, spanRuns, writtenRuns } from "./reported-runs.js";
import { withStalls } from "./stalls.js";

export interface Capture extends Pick<RunRecording, "redactor" | "player"> {
  trace: AgentTrace;
  /** The cassette has no volatile tokens yet, and its prompts are not hashed. `finishedCassette` does both. */
  cassette: Cassette;
  period: Period;
  codeSeen: CodeSeen;
  /** This says how the agent failed, as in "exited with code 1". It is undefined if the agent succeeded. */
  failure: string | undefined;
  /** This describes a failure of the provider's that no retry made good. */
  outage: string | undefined;
  stderr: string;
  /**
   * This is set only if nothing at all was seen of the agent's work. It lists what is known of the cause, and may be
   * empty.
   */
  emptyRunClues: string[] | undefined;
  /** This is set if a service missed its recording as it started, so that the run itself never began. */
  isStart?: boolean;
}

export interface FinishedRun {
  launch: Launch;
  recording: RunRecording;
  period: Period;
  traceFile: string;
  returned: Json | undefined;
  duration: number;
  /** Only a conversation has turns. */
  turns?: readonly HeldTurn[];
  /** If we stopped the agent for taking too long, this is when, in milliseconds since 1970. */
  timedOutAt: number | undefined;
  ending: Ending;
}

export async function captureOf(run: FinishedRun, environment: RunEnvironment): Promise<Capture> {
  const { launch, recording, period, returned, ending } = run;
  const { id, redactor, player, traffic } = recording;
  const redacted = (runs: AgentTrace[]): AgentTrace[] => runs.map((trace) => redactTrace(trace, redactor));
  const price = (trace: AgentTrace): AgentTrace => withCosts(trace, environment.settings.pricing);

  const runEnd = { period, hasFailed: Boolean(ending.failure), timedOutAt: run.timedOutAt };
  const given = withoutRepeatedPolls(withStalls(recording.journal.exchanges, runEnd));
  const written = await writtenRuns(run, environment);
  const own = written ?? returnedRuns(returned, environment);
  const clues: string[] = [];
  const spans = spanRuns(recording.spanExports, clues, "service" in launch.agent ? period.start : undefined);
  if (recording.hasLostSpans) environment.warn(LOST_SPANS);
  for (const warning of traffic?.warnings ?? []) environment.warn(warning);
  // A secret may be named in one source, such as a span, and appear without its name in another. So the redactor sees
  // every source before it redacts the exchanges.
  const exchanges = redactor.withEchoes(() => {
    redacted([...spans, ...own]);
    redactor.text(ending.stdout);
    return redactExchanges(given, redactor);
  });
  const namedApis = Object.keys(environment.settings.capture?.upstreams ?? {}).filter((name) => !isUrlVariable(name));
  const sources = {
    exchanges,
    spans: redacted(spans),
    own: redacted(own).map(price),
    isReturned: !written,
    apis: [...namedApis, ...(traffic ? [ALL_ORIGINS] : [])],
    isReplay: Boolean(player),
  };
  const {
    trace: seen,
    observed,
    outage,
    unanswered,
    bypassed,
    proxied,
    modelCalls,
  } = assemble(sources, environment.warn);
  const turns = run.turns && finishedTurns(run.turns, modelCalls, redactor, environment.warn);
  const assembled = turns ? withTurns(seen, turns) : seen;

  const isEmpty = !assembled.steps.length && !own.length && !assembled.unrecorded;
  const hasOnlyResult = isEmpty && returned !== undefined;
  if (hasOnlyResult) environment.warn(NO_STEPS_SEEN);
  const answer = returned !== undefined && !own.length ? returned : undefined;
  const isUnfinished = answer === undefined && (ending.isPrinting || run.timedOutAt !== undefined);
  if (isUnfinished && !ending.failure) {
    // Falling back on the model's reply will not do here, since the baseline holds printed answers.
    if (launch.printsAnswer) throw new UserError(STILL_PRINTING);
    environment.warn(STILL_PRINTING);
  }
  const printed = ending.stdout.trim();
  const output =
    typeof answer === "string" ? answer : answer !== undefined ? stringifyJson(answer) : isUnfinished ? "" : printed;
  const isPrinted = !isUnfinished && (output !== "" || launch.printsAnswer);
  const isAnswer = answer !== undefined || (isPrinted && !(returned !== undefined && assembled.final_output));
  const task = launch.input || launch.turns?.[0] || launch.user?.instructions;
  const trace: AgentTrace = {
    ...assembled,
    ...(hasOnlyResult && { steps: singleCallSteps(launch, returned, redactor), unrecorded: "tool_calls" }),
    trace_id: id,
    agent_name: launch.agentName ?? launch.name,
    task_input: task ? { input: task } : assembled.task_input,
    final_output: isAnswer ? { result: answer ?? output } : assembled.final_output,
    success: assembled.success ?? !ending.failure,
    total_latency_ms: Math.ceil(run.duration),
  };
  // An agent's own trace seldom says why a reply ended, though the proxy saw it.
  if (isAnswerCutOff(trace) || (own.length > 0 && isAnswerCutOff({ ...trace, steps: proxied })))
    trace.metadata = { ...trace.metadata, cut_off: true };
  if (isUnfinished && printed) trace.metadata = { ...trace.metadata, unfinished_output: printed };
  if (ending.failure)
    Object.assign(trace, { success: false, metadata: { ...trace.metadata, failure: ending.failure } });

  // A replay that stays offline is compared with its recording, and never becomes one.
  const code = player && !player.isLive ? [] : await watchedCodeOf(recording, launch.cwd, period.start);
  const stored = withReferences(given, exchanges, redactor);
  const timeless = withoutTimes(stored);
  const expected = stored.filter((_, i) => !timeless[i]!.optional && !timeless[i]!.nested);
  const cassette: Cassette = {
    run_id: id,
    agent: storedAgent(launch.agent, redactor),
    cwd: launch.cwd,
    ...(launch.input && { input: redactor.text(launch.input) }),
    ...(turns && { turns: recordedTurns(turns, expected) }),
    ...(launch.user && { user_id: userIdOf(launch.user) }),
    key_variables: [...redactor.seenVariables].sort(),
    hashed_prompts: false,
    succeeded: !ending.failure,
    did_task: trace.success!,
    bypassed: bypassed || Boolean(traffic?.unrecorded.size),
    ...(code.length > 0 && { watched_code: code }),
    output: redactor.text(output),
    volatile: new Map(),
    all_headers: true,
    ...(traffic && { all_traffic: traffic.stored }),
    exchanges: [...timeless.map(withCompactReply), ...observed],
  };
  // A request that is dropped as the agent ends is not an outage, unless it stalled or no model call was answered.
  const hasAnswer = assembled.steps.some(isAnsweredModelCall);
  const isHung = unanswered.some(({ isStalled, start, end }) => isStalled || (!hasAnswer && end > start));
  // A later comparison needs to know which redaction rules made the masks, and when the run took place.
  const stamped = withStartTime(withRedactionVersion(redactTrace(trace, redactor), redactor), localClock(period));
  return {
    trace: price(stamped),
    cassette,
    period,
    codeSeen: { wrappedFunctions: recording.wrappedFunctions, localServers: recording.localServers },
    failure: ending.failure,
    outage: outage ?? (isHung ? "The model did not answer in time." : undefined),
    stderr: redactor.text(ending.stderr),
    emptyRunClues: isEmpty && !hasOnlyResult ? clues : undefined,
    redactor,
    player,
  };
}

const LOST_SPANS =
  "An export of spans broke off, so the run may lack steps. Shut the tracer down before the agent exits.";

const STILL_PRINTING =
  "A process that the agent left behind was still printing, so its output is not taken as its answer. " +
  "Let the agent wait for that process, or send its output elsewhere.";

const NO_STEPS_SEEN =
  "No model call or tool call of the function was seen, so only its input and its result are recorded. " +
  "If it does call a model, let the client obey HTTPS_PROXY, or return the messages.";

function singleCallSteps({ name, input: text }: Launch, content: Json, redactor: Redactor): AgentTrace["steps"] {
  const input = text && redactor.hashesPrompts ? redactor.hash(text) : text;
  const list = new StepList();
  list.addToolCall({ id: undefined, name, arguments: input, outcome: { content, failed: false } }, undefined, {});
  return list.steps;
}
