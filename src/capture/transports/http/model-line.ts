// Lets a command send model calls as the agent would, with its URL and credentials, after the agent has ended. No
// cassette holds those, so they are taken from a call that missed its replay. They stay in memory.

import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { stringifyJson } from "../../../core/json.js";
import type { Redactor } from "../../../core/redaction/redactor.js";
import type { HttpRequest } from "../../../core/schemas/cassette.js";
import { modelCallOf } from "../../edits/model-call.js";
import type { TimedHttpExchange } from "../../exchanges/journal.js";
import { now } from "../../process/timers.js";
import { MODEL_IN_PATH } from "../../protocols/model-calls.js";
import type { Forwarding } from "./forward.js";
import { recordedResponse } from "./messages.js";
import type { Network } from "./network.js";

/** These headers describe the agent's own body or connection. A key for idempotency would bring the same reply each time. */
const NOT_REPEATED =
  /^(?::|content-(?:length|encoding)$|connection$|keep-alive$|proxy-|transfer-encoding$|expect$|accept-encoding$)|idempotency/;

export class ModelLine {
  constructor(
    /** This is the call that missed, unredacted. */
    readonly asked: HttpRequest,
    private readonly request: IncomingMessage,
    private readonly to: Forwarding,
    private readonly network: Network,
    readonly redactor: Redactor,
  ) {}

  /** Tells whether a call goes to the same endpoint. A signed call cannot be sent with another body. */
  serves({ upstream, path }: HttpRequest): boolean {
    const endpointOf = (one: string): string => one.replace(MODEL_IN_PATH, "*");
    const isSigned =
      this.request.headers.authorization?.startsWith("AWS4-") || /[?&]X-Amz-Signature=/i.test(this.to.target);
    return !isSigned && upstream === this.asked.upstream && endpointOf(path) === endpointOf(this.asked.path);
  }

  async send(call: HttpRequest, signal: AbortSignal): Promise<TimedHttpExchange> {
    const { to, network } = this;
    const { modelInPath } = modelCallOf(call);
    const body = Buffer.from(stringifyJson(call.body));
    const given = Object.entries(this.request.headers).filter(
      ([name]) => !NOT_REPEATED.test(name) && (to.isDirect || name !== "host"),
    );
    const head = {
      method: call.method,
      path: modelInPath ? to.target.replace(MODEL_IN_PATH, () => modelInPath) : to.target,
      headers: { ...Object.fromEntries(given), "accept-encoding": "identity", "content-length": body.length },
      isHttp2: false,
      signal,
    };
    const start = now();
    const { status, headers, ...answer } = await network.send(to, head, (outgoing) => outgoing.end(body));
    const relayed = { status, headers, bytes: await buffer(answer.body), ending: "whole" as const };
    return { kind: "http", request: call, response: recordedResponse(call, relayed, this.redactor), start, end: now() };
  }
}
