import { isModelCall } from "../../capture/protocols/other-calls.js";
import { requestStep } from "../../capture/steps/api-requests.js";
import { httpUpstreamsOf, isProvider } from "../../capture/transports/http/upstreams.js";
import { isAmongApis } from "../../core/api-requests.js";
import { sameValue } from "../../core/canonical.js";
import { type Json, mapLeaves } from "../../core/json.js";
import { literalPattern } from "../../core/patterns.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { apisRecordedIn, apiWriteReader } from "../../gate/runs/api-writes.js";
import type { LoadedBaseline } from "../suite.js";

/**
 * Lists the APIs whose writes differ between two cassettes, and whose requests the baseline does not hold. The gate
 * cannot compare those writes, so the cassette must not be renewed unreviewed: later replays would take it as correct.
 */
export function uncomparedApis(
  { baseline, policy }: LoadedBaseline,
  runs: readonly AgentTrace[],
  cassettes: [old: Cassette, renewed: Cassette],
): string[] {
  const [known, read] = [apisRecordedIn(baseline), apiWriteReader(policy)];
  const writesTo = (api: string, { exchanges, volatile }: Cassette): Json => {
    const calls = exchanges.flatMap((exchange) => {
      if (exchange.kind !== "http" || exchange.optional) return [];
      const call = exchange.request.upstream === api && !isModelCall(exchange.request) && read(requestStep(exchange));
      return call ? [[call.name, call.input_payload]] : [];
    });
    const varying = new RegExp(literalPattern(volatile.keys()) || "(?!)", "g");
    return mapLeaves(calls, (leaf) => String(leaf).replace(varying, "*"));
  };
  const recorded = apisRecordedIn(runs);
  return [...new Set(cassettes.flatMap(httpUpstreamsOf))].filter(
    (api) =>
      !isProvider(api) &&
      isAmongApis(api, recorded) &&
      !isAmongApis(api, known) &&
      !sameValue(writesTo(api, cassettes[0]), writesTo(api, cassettes[1])),
  );
}
