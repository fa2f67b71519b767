import { textOf } from "../../adapters/fields.js";
import { isOrigin } from "../../core/api-requests.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { BEDROCK_ARN } from "../../core/pricing/prices.js";
import type { ModelSwap } from "../../core/request-edits.js";
import { isProvider } from "../transports/http/upstreams.js";
import { type ModelCall, modelOf } from "./model-call.js";

const REJECTIONS = [400, 404, 422];

/** Records which model the agent asked for in one call, and how the edited call was answered. */
export interface CallRecord {
  upstream: string;
  model: string | undefined;
  /** The status stays 0 unless the upstream answers. */
  status: number;
}

export function applyModelSwap(call: ModelCall, swap: ModelSwap): ModelCall {
  const { upstream, body, modelInPath } = call;
  if (!isSwapped({ upstream, model: modelOf(call) }, swap)) return call;
  const { model } = swap;
  return {
    upstream,
    body: textOf(body.model) ? { ...body, model } : body,
    modelInPath: modelInPath && encodeURIComponent(model),
  };
}

function isSwapped({ upstream, model }: Omit<CallRecord, "status">, { replaces }: ModelSwap): boolean {
  return (
    Boolean(model) &&
    isAgentsOwn(upstream) &&
    (replaces === undefined || [model, model!.replace(BEDROCK_ARN, "")].includes(replaces))
  );
}

/** A model that the user named among their APIs in `[capture.upstreams]` is taken for a tool's, and is left alone. */
function isAgentsOwn(upstream: string): boolean {
  return isProvider(upstream) || isOrigin(upstream);
}

/** Throws if the run says nothing of the swapped model. */
export function verifyModelSwap(swap: ModelSwap, calls: readonly CallRecord[], hasAgentFailed: boolean): void {
  const statuses = calls.filter((call) => isSwapped(call, swap)).map(({ status }) => status);
  // A misspelt model would otherwise rank as one that fails every task.
  if (statuses.length && statuses.every((status) => REJECTIONS.includes(status)))
    throw new UserError(
      `Every call of ${showName(swap.model)} got HTTP ${statuses[0]}. Check its name, and that it takes the agent's parameters.`,
    );
  if (statuses.length || hasAgentFailed) return;

  // With no call swapped, every model would get the figures of the agent's own model.
  const asked = new Set(calls.flatMap(({ upstream, model }) => (model && isAgentsOwn(upstream) ? model : [])));
  throw new UserError(
    asked.size
      ? `The agent did not call ${showName(swap.replaces!)}, but ${listed([...asked].map(showName))}. Check --replace.`
      : "No model call came through the proxy, so none was swapped. Let the client take its base URL from the environment.",
  );
}
