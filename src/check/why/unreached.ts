// A replay ends at a change that cannot be put back, such as a tool's result, and so never meets the edits behind it.

import { modelCallOf } from "../../capture/edits/model-call.js";
import { applyRevert, promptsIn } from "../../capture/edits/reverts/revert.js";
import { shapeOf } from "../../capture/edits/reverts/shapes.js";
import { CONVERSATION_KEYS, INSTRUCTION_KEYS } from "../../capture/protocols/conversation.js";
import { isModelRequest } from "../../capture/protocols/model-calls.js";
import type { Revert } from "../../core/request-edits.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { hasSeveralAgents } from "../controls/reverted-requests.js";

/** Tells whether the faulty run may have a prompt, a tool, a model or a parameter that `reverts` do not put back. */
export function mayHaveOtherEdits(
  faulty: Cassette | undefined,
  recorded: Cassette,
  reverts: readonly Revert[],
): boolean {
  if (!faulty) return hasSeveralAgents(recorded);
  const known = new Set(setUpsIn(recorded, []));
  return setUpsIn(faulty, reverts).some((setUp) => !known.has(setUp));
}

/** A model call's set-up is its first prompt, and all that is not its conversation. */
function setUpsIn({ exchanges }: Cassette, reverts: readonly Revert[]): string[] {
  const calls = exchanges.map(({ request }) => request).filter(isModelRequest);
  return calls.map((request) => {
    const { body, modelInPath = "" } = reverts.reduce(applyRevert, modelCallOf(request));
    const [prompt = ""] = promptsIn([...INSTRUCTION_KEYS, ...CONVERSATION_KEYS].map((key) => body[key] ?? null));
    const fields = Object.fromEntries(Object.entries(body).filter(([key]) => !CONVERSATION_KEYS.includes(key)));
    return modelInPath + shapeOf([prompt, fields]);
  });
}
