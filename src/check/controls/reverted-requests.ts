// Looks for reverts with which today's code replays a cassette. A revert is an edit, made by the proxy, that puts back
// a recorded part of a request, such as its system prompt.

import { modelCallOf } from "../../capture/edits/model-call.js";
import { learnRevert } from "../../capture/edits/reverts/learn.js";
import { openingOf } from "../../capture/edits/reverts/revert.js";
import { mapRequest } from "../../capture/folders/stored-forms.js";
import { isModelRequest } from "../../capture/protocols/model-calls.js";
import type { RequestPart } from "../../capture/replay/request-changes.js";
import type { Rerun } from "../../capture/replay/rerun.js";
import type { Revert } from "../../core/request-edits.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Masking } from "../../engine/masking.js";

/**
 * A program needs one revert for each of its agents that changed. A change that needs more would not carry over to a
 * live run.
 */
const MAX_REVERTS = 5;
/** These are the parts of a request that a revert can put back, each with its name in the control's description. */
const REVERTIBLE: Partial<Record<RequestPart["kind"], string>> = {
  system_prompt: "system prompt",
  prompt: "prompt",
  message: "prompt",
  tool_list: "tool schemas",
  tool_schema: "tool schemas",
  model: "model",
  parameter: "parameters",
  query: "parameters",
  header: "parameters",
};

export interface RevertSearch {
  reverts: Revert[];
  /** These name what the reverts put back, as in "system prompt". */
  parts: string[];
  /** This is the replay with all of the reverts applied. */
  last: Rerun;
}

/**
 * Adds reverts one at a time, until a replay has no miss or gets no further than the one before. `replay` must replay
 * today's code with the given reverts. With `isLast`, each revert is for one agent, and the search ends at the first
 * replay that `isLast` accepts, whose revert is returned without being tried.
 */
export async function searchReverts(
  cassette: Cassette,
  masking: Masking,
  replay: (reverts: Revert[]) => Promise<Rerun>,
  isLast?: (rerun: Rerun) => boolean,
): Promise<RevertSearch> {
  const start: RevertSearch = { reverts: [], parts: [], last: await replay([]) };

  const extend = async (found: RevertSearch, isForOneAgent: boolean): Promise<RevertSearch> => {
    const { report, capture } = found.last;
    const { miss, matcher } = capture.player!;
    if (!miss?.nearest || miss.request.kind !== "http" || found.reverts.length === MAX_REVERTS) return found;
    const parts = miss.changes.map(({ part }) => REVERTIBLE[part.kind]);
    if (!parts.length || !parts.every((part) => part !== undefined)) return found;
    const { exchanges, volatile } = cassette;
    const recorded = mapRequest(exchanges[miss.nearest.index]!.request, (text) => matcher.folders.inReply(text));
    const revert = learnRevert(recorded, miss.request, { matcher, masking, volatile });
    if (!revert) return found;
    const opening = isForOneAgent ? openingOf(modelCallOf(miss.request).body) : undefined;
    const reverts = [...found.reverts, { ...revert, opening }];
    if (isLast?.(found.last)) return { ...found, reverts };
    const last = await replay(reverts);
    if (last.report.replayed_requests <= report.replayed_requests) return found;
    return extend({ reverts, parts: [...new Set([...found.parts, ...parts])], last }, isForOneAgent);
  };

  if (isLast) return extend(start, hasSeveralAgents(cassette));
  // A revert that applies to every call carries over best to live runs. But it may also change the calls of an agent
  // that was not edited, so the second attempt limits each revert to one agent.
  const forAllAgents = await extend(start, false);
  return forAllAgents.last.report.miss && hasSeveralAgents(cassette) ? extend(start, true) : forAllAgents;
}

export function hasSeveralAgents({ exchanges }: Cassette): boolean {
  const calls = exchanges.map(({ request }) => request).filter(isModelRequest);
  return new Set(calls.map((request) => openingOf(request.body))).size > 1;
}
