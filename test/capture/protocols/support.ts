import { EventStreamCodec } from "@smithy/core/event-streams";
import { Player } from "../../../src/capture/replay/player.js";
import { describeMiss } from "../../../src/capture/replay/wording.js";
import { assemble } from "../../../src/capture/steps/assemble.js";
import { recordedResponse } from "../../../src/capture/transports/http/messages.js";
import { ALL_ORIGINS } from "../../../src/core/api-requests.js";
import { withCosts } from "../../../src/core/pricing/costs.js";
import { Redactor } from "../../../src/core/redaction/redactor.js";
import { Masking } from "../../../src/engine/masking.js";
import { outline } from "../../support/steps.js";

export const AWS_STREAM = "application/vnd.amazon.eventstream";
export const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** One message of an event stream, as AWS's own codec writes it. */
export function awsFrame(type, payload, kind = "event") {
  const headers = { [`:${kind}-type`]: type, ":content-type": "application/json", ":message-type": kind };
  const typed = Object.entries(headers).map(([name, value]) => [name, { type: "string", value }]);
  const body = Buffer.from(typeof payload === "string" ? payload : JSON.stringify(payload));
  return Buffer.from(codec.encode({ headers: Object.fromEntries(typed), body }));
}

const padding = () => "abcdefghijklmnopqrstuvwxyz".slice(0, 1 + Math.random() * 26);
export const converseFrames = (events) =>
  Buffer.concat(events.flatMap(Object.entries).map(([type, payload]) => awsFrame(type, { p: padding(), ...payload })));
export const chunkFrames = (events) =>
  converseFrames(events.map((event) => ({ chunk: { bytes: Buffer.from(JSON.stringify(event)).toString("base64") } })));

/** The events in which ConverseStream sends these blocks, with each text in two pieces. */
export function converseEvents(content, usage = { inputTokens: 100, outputTokens: 10, totalTokens: 110 }) {
  const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];
  const blocks = content.flatMap(({ text, toolUse }, contentBlockIndex) => {
    const { input, ...start } = toolUse ?? {};
    const deltas = toolUse
      ? halves(JSON.stringify(input)).map((input) => ({ toolUse: { input } }))
      : halves(text).map((text) => ({ text }));
    return [
      ...(toolUse ? [{ contentBlockStart: { contentBlockIndex, start: { toolUse: start } } }] : []),
      ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
      { contentBlockStop: { contentBlockIndex } },
    ];
  });
  const stop = { messageStop: { stopReason: "end_turn" } };
  return [{ messageStart: { role: "assistant" } }, ...blocks, stop, { metadata: { usage } }];
}

export const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** A request as in `POST openai /responses`. */
export function requestOf(line, body) {
  const [method, upstream, target] = line.split(" ");
  const [path, search] = target.split("?");
  const query = search && { query: Object.fromEntries(new URLSearchParams(search)) };
  return { kind: "http", upstream, method, path, ...query, ...(body && { body }) };
}

/** An exchange as the proxy records it. Bytes are sent as AWS's stream, text as events, and the rest as JSON. */
export function exchange(line, body, reply, { status = 200, ending = "whole" } = {}) {
  const request = requestOf(line, body);
  const [type, content] = Buffer.isBuffer(reply)
    ? [AWS_STREAM, reply]
    : typeof reply === "string"
      ? ["text/event-stream", reply]
      : ["application/json", JSON.stringify(reply)];
  const relayed = { status, headers: { "content-type": type }, bytes: Buffer.from(content), ending };
  return { kind: "http", request, response: recordedResponse(request, relayed, new Redactor()), start: 0, end: 0 };
}

/** What a run of these exchanges comes to. */
export function runOf(exchanges, sources = {}) {
  const warnings = [];
  const all = { exchanges, spans: [], own: [], isReturned: false, apis: [ALL_ORIGINS], isReplay: false, ...sources };
  const { trace, outage, bypassed } = assemble(all, (text) => warnings.push(text));
  const unread = trace.metadata?.unread_calls;
  const apis = (trace.metadata?.recorded_requests ?? []).map(({ name }) => name);
  return { trace: withCosts(trace, undefined), steps: outline(trace), outage, bypassed, unread, warnings, apis };
}

/** The subjects of the causes, if `recorded` is replayed with another request. */
export function causesOf(recorded, request) {
  const cassette = { exchanges: [recorded], volatile: new Map(), redaction_version: 3, all_headers: true };
  const options = { redactor: new Redactor(), masking: new Masking(), placeholders: new Map(), onMiss() {} };
  const player = new Player(cassette, options);
  player.answer({ ...recorded.request, ...request });
  return player.miss ? describeMiss(player.miss, false).causes.map(({ subject }) => subject) : [];
}
