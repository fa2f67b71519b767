import { mapPair } from "../../core/collections.js";
import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { type Cassette, canReplay, isRequest } from "../../core/schemas/cassette.js";
import type { Cause, ReplayReport } from "../../core/schemas/replay-report.js";
import { REPORT_VERSION } from "../../core/versions.js";
import type { Capture } from "../result/capture.js";
import { changedCode } from "../sources/watched-code.js";
import { describeMiss, describeReordering, requestNameOf } from "./wording.js";

export interface Rerun {
  report: ReplayReport;
  capture: Capture;
  /** These are the changes in code that the replay did not run. With any, it cannot show that the agent is the same. */
  codeChanges: Cause[];
}

export function refuseUnreplayable(cassette: Cassette): void {
  if (canReplay(cassette)) return;
  throw new UserError(
    "The recording has a trace but no requests, so a replay would call the real model. " +
      "Let the client take its base URL from the environment, and record again.",
  );
}

/** Says whether an agent that ran on a recording's answers asked and did the same. `cwd` is the agent's folder. */
export async function rerunOf(capture: Capture, cassette: Cassette, cwd: string): Promise<Rerun> {
  const player = capture.player!;
  const [replayed, made] = [player.used.length, capture.cassette.exchanges.filter(isRequest).length];
  const wentLive = player.isLive;
  for (const call of capture.cassette.exchanges)
    if (call.kind === "observed" && !player.miss) player.answer(call.request);

  const miss = player.miss ? describeMiss(player.miss, cassette.hashed_prompts) : null;
  const reordering = miss ? undefined : player.reordering();
  const neverMade = miss ? [] : player.neverMade().map(requestNameOf);
  const hasFailed = capture.trace.success === false;
  const failure = capture.failure ?? "says in its trace that it failed";
  const hasNewFailure =
    hasFailed && (wentLive || (!miss && (capture.failure ? cassette.succeeded : cassette.did_task)));
  const passed = !hasNewFailure && (wentLive || (!miss && !neverMade.length));
  const changedOutput = miss || !passed ? null : changedOutputOf(capture, cassette);
  const turnShift = miss || !passed || wentLive ? null : turnShiftOf(capture.cassette, cassette);

  const sentences = [
    miss && !wentLive && "The agent asked for something that is not in the recording.",
    wentLive && `${counted(replayed, "request")} came from the recording, and ${made - replayed} went live.`,
    neverMade.length > 0 && `The agent never made ${counted(neverMade.length, "recorded request")}.`,
    hasNewFailure && `The agent ${failure}.`,
    passed && !wentLive && `The agent made the ${counted(replayed, "recorded request")}, and no other.`,
    passed && hasFailed && `It ${failure}, and the recorded run failed too.`,
  ];
  const report: ReplayReport = {
    kind: "agentdiff_replay",
    schema_version: REPORT_VERSION,
    status: passed ? (wentLive ? "live" : "pass") : "fail",
    passed,
    summary: sentences.filter(Boolean).join(" "),
    run_id: cassette.run_id,
    recorded_requests: cassette.exchanges.filter(isRequest).length,
    replayed_requests: replayed,
    live_requests: made - replayed,
    miss: miss && capture.isStart ? { ...miss, explanation: `As the service starts: ${miss.explanation}` } : miss,
    never_made: neverMade,
    changed_order: reordering ? describeReordering(reordering) : turnShift,
    changed_output: changedOutput,
    new_run_id: null,
  };
  return { report, capture, codeChanges: await changedCode(cassette.watched_code ?? [], capture.codeSeen, cwd) };
}

/** Compares the output, and then each reply of a conversation. */
function changedOutputOf(
  { player, redactor, cassette: own }: Capture,
  recorded: Cassette,
): ReplayReport["changed_output"] {
  const { matcher } = player!;
  const textsOf = ({ output, turns = [] }: Cassette): string[] => [output, ...turns.map(({ reply = "" }) => reply)];
  const [before, after] = [textsOf(recorded), textsOf(own)];
  for (const [i, text] of before.slice(0, after.length).entries()) {
    const [old, output] = mapPair([redactor.text(text), after[i]!], (one) => matcher.comparableOutput(one));
    if (matcher.sameText(old, output, new Map())) continue;
    const [old_value, new_value] = matcher.forDisplay(old, output);
    return { old_value, new_value };
  }
  return null;
}

/** An agent that no longer waits for the user's approval makes the same requests in the same order, only sooner. */
function turnShiftOf({ turns: after = [] }: Cassette, { turns: before = [] }: Cassette): string | null {
  if (after.length !== before.length && before.length > 0)
    return `The conversation has ${counted(after.length, "turn")}, and the recording has ${before.length}.`;
  const at = before.findIndex(({ requests }, i) => requests !== after[i]!.requests);
  if (at === -1) return null;
  return `The agent made ${counted(after[at]!.requests, "request")} in turn ${at + 1}, and the recording has ${before[at]!.requests}.`;
}
