// Checks that a service keeps the turns of one run together, and its runs apart. A wrong key in `[service]` breaks
// either without any error, and the baseline would then be of another conversation than was meant.

import { listOf, objectOf } from "../../adapters/fields.js";
import { sameValue } from "../../core/canonical.js";
import { UserError, type Warn } from "../../core/errors.js";
import { forEachLeaf, type Json, parseJsonText } from "../../core/json.js";
import type { HeldTurn } from "../conversation/conversation.js";
import type { Journal } from "../exchanges/journal.js";
import { CONVERSATION_KEYS } from "../protocols/conversation.js";
import { isModelRequest } from "../protocols/model-calls.js";

/** With one of these keys in a request, the provider holds the earlier turns. */
const PROVIDER_STATE_KEY = /^(?:previous_(?:response|interaction)_id|conversation(?:_id)?)$/;

interface ModelCall {
  start: number;
  /** Instructions are left out, since they may hold the time. */
  history: Json[];
}

/** Checks the live runs of one process. */
export class Sessions {
  private callsOfLastRun: ModelCall[] = [];

  constructor(private readonly warn: Warn) {}

  /** Throws if a model call of the first turn goes on from one of the run before, and from none of its own run. */
  refuseShared([first, second]: readonly HeldTurn[], journal: Journal): void {
    const [earlier, calls] = [this.callsOfLastRun, modelCallsIn(journal)];
    this.callsOfLastRun = calls;
    // An input that is a table may itself hold a conversation.
    const given = textsIn(objectOf(parseJsonText(first?.user ?? "")));
    const isCarriedOver = ({ history }: ModelCall, before: ModelCall): boolean => {
      const [reply, ...later] = addedTo(before, history);
      return later.some((one) => roleOf(one) === "user") && !textsIn(reply!).some((text) => given.includes(text));
    };
    const isShared = calls.some(
      (call, i) =>
        call.start < (second?.start ?? Number.POSITIVE_INFINITY) &&
        earlier.some((before) => isCarriedOver(call, before)) &&
        !calls.slice(0, i).some((own) => addedTo(own, call.history).length),
    );
    if (isShared)
      throw new UserError(
        "The service gave the model the conversation of the run before, so its runs share a session.",
        ["Send {{session}} in the field, header or path by which it tells users apart, or clear its state in setup."],
      );
  }

  /** `changingKey` is the key under which the replies named a new session from one turn to the next. */
  checkTurnsBuildOnEachOther(
    [first, ...later]: readonly HeldTurn[],
    { exchanges }: Journal,
    changingKey: string | undefined,
  ): void {
    const requests = exchanges.flatMap(({ request }) => (isModelRequest(request) ? [request.body] : []));
    const holds = (body: Json, text = ""): boolean =>
      text.trim() !== "" && textsIn(body).some((one) => one.includes(text.trim()));
    const ofLaterTurns = requests.filter((body) => later.some(({ user }) => holds(body, user)));
    const remembers = (body: Json): boolean =>
      holds(body, first!.user) ||
      holds(body, first!.reply) ||
      Object.keys(objectOf(body)).some((key) => PROVIDER_STATE_KEY.test(key));
    if (!ofLaterTurns.length || ofLaterTurns.some(remembers)) return;
    const sign = "No model call of a later turn holds the first, so the service seems to begin a new session in each.";
    if (changingKey) throw new UserError(`${sign} It names its own: set session = "${changingKey}" in [service].`);
    this.warn(`${sign} Send it {{session}}, or the earlier turns as {{history}} or {{messages}}.`);
  }
}

function modelCallsIn({ exchanges }: Journal): ModelCall[] {
  return exchanges.flatMap(({ request, start }) => {
    const messages = isModelRequest(request) ? CONVERSATION_KEYS.flatMap((key) => listOf(request.body[key])) : [];
    const history = messages.filter((message) => !/^(?:system|developer)$/.test(roleOf(message)));
    return history.length ? [{ start, history }] : [];
  });
}

/** Gives the messages that `history` adds to a call's, and none if it does not begin with them. */
function addedTo(call: ModelCall, history: Json[]): Json[] {
  const added = history.slice(call.history.length);
  return added.length && call.history.every((message, i) => sameValue(message, history[i])) ? added : [];
}

function roleOf(message: Json): string {
  return String(objectOf(message).role);
}

function textsIn(value: Json): string[] {
  const texts: string[] = [];
  forEachLeaf(value, (leaf, key) => typeof leaf === "string" && key !== "role" && key !== "type" && texts.push(leaf));
  return texts;
}
