import { mapPair } from "../../core/collections.js";
import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { canReplay, isRequest } from "../../core/schemas/cassette.js";
import type { Cause, ReplayReport } from "../../core/schemas/replay-report.js";
import { REPORT_VERSION } from "../../core/versions.js";
import type { Launch } from "../../project/config/launch.js";
import { captureRun } from "../capture-run.js";
import type { Capture } from "../result/capture.js";
import type { RunEnvironment } from "../run-environment.js";
import type { Replaying } from "../run-recording.js";
import { changedCode } from "../sources/watched-code.js";
import { describeMiss, describeReordering, requestNameOf } from "./wording.js";

export interface Rerun {
  report: ReplayReport;
  capture: Capture;
  /** These are the changes in code that the replay did not run. With any, it cannot show that the agent is the same. */
  codeChanges: Cause[];
}

/** Runs the agent on a recording's answers, and says whether it asked and did the same. */
export async function rerun(launch: Launch, environment: RunEnvironment, replaying: Replaying): Promise<Rerun> {
  const { cassette } = replaying;
  if (!canReplay(cassette)) {
    throw new UserError(
      "The recording has a trace but no requests, so a replay would call the real model. " +
        "Let the client take its base URL from the environment, and record again.",
    );
  }
  const capture = await captureRun(launch, environment, replaying);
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
  const [old, output] = mapPair([capture.redactor.text(cassette.output), capture.cassette.output], (text) =>
    player.matcher.comparableOutput(text),
  );
  const hasSameOutput = miss !== null || !passed || player.matcher.sameText(old, output, new Map());
  const [old_value, new_value] = hasSameOutput ? [] : player.matcher.forDisplay(old, output);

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
    miss,
    never_made: neverMade,
    changed_order: reordering ? describeReordering(reordering) : null,
    changed_output: hasSameOutput ? null : { old_value: old_value!, new_value: new_value! },
    new_run_id: null,
  };
  return { report, capture, codeChanges: await changedCode(cassette.watched_code ?? [], capture.codeSeen, launch.cwd) };
}
