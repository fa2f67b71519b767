import { listOf, objectOf, textOf, textOrEmpty } from "../../adapters/fields.js";
import { geminiSteps } from "../../adapters/messages/dialects/gemini-steps.js";
import type { Json, JsonObject } from "../../core/json.js";
import { StreamedBlocks } from "./blocks.js";
import { isAtProvider } from "./hosts.js";
import { isPending, type Protocol } from "./protocol.js";

/** Many APIs have a collection of interactions, but few have Google's way to name a version. */
export const GOOGLE_VERSION = /\/v1(?:alpha|beta)\d*\//;

export const geminiInteractionsProtocol: Protocol = {
  matches: (request, { model, agent }) =>
    request.path.endsWith("/interactions") &&
    Boolean(textOf(model ?? agent)) &&
    (isAtProvider(request) || GOOGLE_VERSION.test(request.path) || /gemini/.test(textOrEmpty(model))),
  assemble,
  isClosing: (event) =>
    event.event_type === "interaction.completed" ||
    (event.event_type === "interaction.status_update" && !isPending(event)),
  reply(response, { input }) {
    // An early version of the API had `outputs` in place of steps.
    if (!response.status || (response.outputs && !listOf(response.steps).length)) return undefined;
    // A stored interaction may begin with the steps of its request.
    const answered = new Set<Json | undefined>(listOf(input).flatMap((step) => objectOf(step).call_id ?? []));
    const steps = listOf(response.steps).map(objectOf);
    const lastOfRequest = steps.findLastIndex(({ type, call_id }) => type === "user_input" || answered.has(call_id));
    return { ...response, steps: steps.slice(lastOfRequest + 1) };
  },
  dialect: geminiSteps,
  readsRequests: true,
};

function assemble(events: JsonObject[]): JsonObject {
  const steps = new StreamedBlocks();
  const whole: JsonObject = {};
  const seen = new Set<Json>();
  for (const { event_type, event_id, interaction, index, step, delta, status, usage } of events) {
    // A stream that is resumed may repeat events.
    if (event_id && seen.has(event_id)) continue;
    if (event_id) seen.add(event_id);
    if (event_type === "step.start") steps.start(index, { ...objectOf(step) });
    if (event_type === "step.delta") addPiece(steps.at(index) ?? steps.start(index, {}), objectOf(delta));
    if (event_type === "content.start") whole.outputs = [];
    Object.assign(whole, objectOf(interaction), status ? { status } : {}, usage ? { usage } : {});
  }
  return listOf(whole.steps).length ? whole : { ...whole, steps: steps.all };
}

function addPiece(step: JsonObject, piece: JsonObject): void {
  if (piece.type === "arguments_delta") step.arguments = textOrEmpty(step.arguments) + textOrEmpty(piece.arguments);
  else if (piece.type === step.type) Object.assign(step, piece);
  else step.content = [...listOf(step.content), piece];
}
