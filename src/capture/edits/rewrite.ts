// Applies a list of edits to each model call on its way through the proxy.
import type { IncomingMessage } from "node:http";
import { sameValue } from "../../core/canonical.js";
import { UserError } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import type { RequestEdit } from "../../core/request-edits.js";
import type { HttpRequest } from "../../core/schemas/cassette.js";
import { decoded, isModelRequest, MODEL_IN_PATH } from "../protocols/model-calls.js";
import { type ModelCall, modelCallOf, modelOf } from "./model-call.js";
import { applyModelSwap, type CallRecord, verifyModelSwap } from "./model-swap.js";
import { applyRevert } from "./reverts/revert.js";

const SIGNED =
  "The model call is signed with AWS credentials, so it cannot be changed on its way. " +
  "Give the agent a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK, or make the change in the agent itself.";

function isSigned({ headers, url }: IncomingMessage): boolean {
  return Boolean(headers.authorization?.startsWith("AWS4-")) || /[?&]X-Amz-Signature=/i.test(url!);
}

/** The order matters: each revert was learned from a call that had been through the earlier ones. */
function applyEdits(call: ModelCall, edits: readonly RequestEdit[]): ModelCall {
  return edits.reduce(applyEdit, call);
}

function applyEdit(call: ModelCall, edit: RequestEdit): ModelCall {
  switch (edit.kind) {
    case "model_swap":
      return applyModelSwap(call, edit);
    case "revert":
      return applyRevert(call, edit);
  }
}

/** Edits the model calls of one run. */
export class RequestRewriter {
  private readonly calls = new Map<IncomingMessage, CallRecord>();

  constructor(private readonly edits: readonly RequestEdit[]) {}

  /**
   * Changes the request's URL and headers in place, and returns its new body. Requests that are not model calls, such
   * as embeddings, stay as they are. `parse` is called only if there are edits, since parsing delays the request.
   */
  rewrite(request: IncomingMessage, bytes: Buffer, parse: () => HttpRequest): Buffer {
    if (!this.edits.length) return bytes;
    const parsed = parse();
    if (!isModelRequest(parsed)) return bytes;
    // The parsed path lacks the base URL's path, which may be where the model is named.
    const call = modelCallOf({ ...parsed, path: request.url! });
    this.calls.set(request, { upstream: call.upstream, model: modelOf(call), status: 0 });

    const { body, modelInPath } = applyEdits(call, this.edits);
    const isSameBody = sameValue(body, parsed.body);
    if (isSameBody && decoded(modelInPath ?? "") === decoded(call.modelInPath ?? "")) return bytes;
    // A replay checks no signature, but is refused too: it would prove a control whose live calls all get a 403.
    if (isSigned(request)) throw new UserError(SIGNED);
    if (modelInPath) request.url = request.url!.replace(MODEL_IN_PATH, () => modelInPath);
    if (isSameBody) return bytes;
    delete request.headers["content-encoding"];
    return Buffer.from(stringifyJson(body));
  }

  noteStatus(request: IncomingMessage, status: number): void {
    const call = this.calls.get(request);
    if (call) call.status = status;
  }

  /** Throws if an edit did not work, so that the finished run does not show what it was made to show. */
  verify(hasAgentFailed: boolean): void {
    for (const edit of this.edits)
      if (edit.kind === "model_swap") verifyModelSwap(edit, [...this.calls.values()], hasAgentFailed);
  }
}
