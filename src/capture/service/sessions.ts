// Checks that a service keeps the turns of one run together, and its runs apart. A wrong key in `[service]` breaks
// either without any error, and the baseline would then be of another conversation than was meant.

import { listOf, objectOf } from "../../adapters/fields.js";
import { sameValue } from "../../core/canonical.js";
import type { DialogueTurn } from "../../core/dialogue.js";
import { UserError, type Warn } from "../../core/errors.js";
import { forEachLeaf, type Json } from "../../core/json.js";
import type { Journal } from "../exchanges/journal.js";
import { CONVERSATION_KEYS } from "../protocols/conversation.js";
import { isModelRequest } from "../protocols/model-calls.js";

/** With one of these keys in a request, the provider holds the earlier turns. */
const PROVIDER_STATE_KEY = /^(?:previous_(?:response|interaction)_id|conversation(?:_id)?)$/;
export const SESSION_KEY = /^(?:session|conversation|thread|chat)(?:_?id)?$/i;

/** Gives the messages of each model call. Instructions are left out, since they may hold the time. */
export function historiesIn({ exchanges }: Journal): Json[][] {
  return exchanges.flatMap(({ request }) => {
    const messages = isModelRequest(request) ? CONVERSATION_KEYS.flatMap((key) => listOf(request.body[key])) : [];
    const history = messages.filter((message) => !/^(?:system|developer)$/.test(String(objectOf(message).role)));
    return history.length ? [history] : [];
  });
}

/** A model call that goes on from one of the run before, and from none of its own run, shows that they share a session. */
export function refuseSharedSession(histories: readonly Json[][], earlier: readonly Json[][]): void {
  const follows = (history: Json[], start: Json[]): boolean =>
    start.length < history.length && start.every((message, i) => sameValue(message, history[i]));
  const isCarriedOver = (history: Json[], i: number): boolean =>
    earlier.some((start) => follows(history, start)) && !histories.slice(0, i).some((start) => follows(history, start));
  if (histories.some(isCarriedOver))
    throw new UserError("The service gave the model the conversation of the run before, so its runs share a session.", [
      "Send {{session}} in the field, header or path by which it tells users apart, or clear its state in setup.",
    ]);
}

/** `ownSessionKey` is the key under which the replies named a session other than the one that was sent. */
export function checkTurnsBuildOnEachOther(
  [first, ...later]: readonly DialogueTurn[],
  { exchanges }: Journal,
  ownSessionKey: string | undefined,
  warn: Warn,
): void {
  const requests = exchanges.flatMap(({ request }) => (isModelRequest(request) ? [request.body] : []));
  const holds = (body: Json, text: string | undefined): boolean => {
    let isFound = false;
    forEachLeaf(body, (leaf) => {
      isFound ||= Boolean(text?.trim()) && typeof leaf === "string" && leaf.includes(text!.trim());
    });
    return isFound;
  };
  const ofLaterTurns = requests.filter((body) => later.some(({ user }) => holds(body, user)));
  const remembers = (body: Json): boolean =>
    holds(body, first!.user) ||
    holds(body, first!.reply) ||
    Object.keys(objectOf(body)).some((key) => PROVIDER_STATE_KEY.test(key));
  if (!ofLaterTurns.length || ofLaterTurns.some(remembers)) return;
  const sign = "No model call of a later turn holds the first, so the service seems to begin a new session in each.";
  if (ownSessionKey) throw new UserError(`${sign} It names its own: set session = "${ownSessionKey}" in [service].`);
  warn(`${sign} Send it {{session}}, or the earlier turns as {{history}} or {{messages}}.`);
}
