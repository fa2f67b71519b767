// Looks for reverts with which today's code replays a cassette.

import { modelCallOf } from "../../capture/edits/model-call.js";
import { learnRevert } from "../../capture/edits/reverts/learn.js";
import { openingOf } from "../../capture/edits/reverts/revert.js";
import { isModelRequest } from "../../capture/protocols/model-calls.js";
import type { RequestPart } from "../../capture/replay/request-changes.js";
import type { Rerun } from "../../capture/replay/rerun.js";
import type { Revert } from "../../core/request-edits.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Masking } from "../../engine/masking.js";

/** Each changed agent of a program takes one. A change that needs more would not carry over to a live run. */
const MOST_REVERTS = 5;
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

export interface Reverted {
  reverts: Revert[];
  /** What they put back, as in "system prompt". */
  parts: string[];
  /** The replay with all of them. */
  last: Rerun;
}

/** `replay` replays today's code with the given reverts. The search ends once one has no miss, or gets no further. */
export async function searchReverts(
  cassette: Cassette,
  masking: Masking,
  replay: (reverts: Revert[]) => Promise<Rerun>,
): Promise<Reverted> {
  const start: Reverted = { reverts: [], parts: [], last: await replay([]) };

  const extend = async (found: Reverted, isForOneAgent: boolean): Promise<Reverted> => {
    const { report, capture } = found.last;
    const { miss, masks } = capture.player!;
    if (!miss?.nearest || miss.request.kind !== "http" || found.reverts.length === MOST_REVERTS) return found;
    const parts = miss.changes.map(({ part }) => REVERTIBLE[part.kind]);
    if (!parts.length || !parts.every((part) => part !== undefined)) return found;
    const { exchanges, volatile } = cassette;
    const revert = learnRevert(exchanges[miss.nearest.index]!.request, miss.request, { masks, masking, volatile });
    if (!revert) return found;
    const opening = isForOneAgent ? openingOf(modelCallOf(miss.request).body) : undefined;
    const reverts = [...found.reverts, { ...revert, opening }];
    const last = await replay(reverts);
    if (last.report.replayed_requests <= report.replayed_requests) return found;
    return extend({ reverts, parts: [...new Set([...found.parts, ...parts])], last }, isForOneAgent);
  };

  // A revert of every call carries over best, but it may also change those of an agent that was left alone.
  const ofAll = await extend(start, false);
  return ofAll.last.report.miss && hasSeveralAgents(cassette) ? extend(start, true) : ofAll;
}

function hasSeveralAgents({ exchanges }: Cassette): boolean {
  const calls = exchanges.map(({ request }) => request).filter(isModelRequest);
  return new Set(calls.map((request) => openingOf(request.body))).size > 1;
}
