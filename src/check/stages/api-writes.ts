// What keeps a cassette from being renewed. A replay is judged against itself, so a renewed cassette vouches for its run.

import { protocolOf } from "../../capture/protocols/model-calls.js";
import { requestStep } from "../../capture/steps/api-requests.js";
import { sameValue } from "../../core/canonical.js";
import { type Json, mapLeaves } from "../../core/json.js";
import { literalPattern } from "../../core/patterns.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Finding } from "../../core/schemas/report.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { apisRecordedIn, apiWriteReader } from "../../gate/api-writes.js";
import { evaluateScenario } from "../../gate/evaluate.js";
import { isComparable } from "../../gate/measured-scenario.js";
import type { Member } from "../suite.js";

export function writeFindingIn({
  violations,
  warnings,
}: Record<"violations" | "warnings", Finding[]>): Finding | undefined {
  return [...violations, ...warnings].find(({ write }) => write);
}

/** How one run's writes differ from the baseline's, if they do. */
export function writeFindingOn(run: AgentTrace, { name, baseline, policy }: Member): Finding | undefined {
  const runs = [...baseline, run];
  if (runs.every(({ steps }) => !steps.length) || !runs.some(isComparable)) return undefined;
  return writeFindingIn(evaluateScenario({ name, baseline, candidates: [run], policy }));
}

/** The APIs whose requests the baseline does not hold, and to which the new cassette writes otherwise than the old. */
export function unjudgedApis(
  { baseline, policy }: Member,
  runs: readonly AgentTrace[],
  cassettes: [earlier: Cassette, fresh: Cassette],
): string[] {
  const [known, read] = [apisRecordedIn(baseline), apiWriteReader(policy)];
  const writesTo = (api: string, { exchanges, volatile }: Cassette): Json => {
    const calls = exchanges.flatMap((exchange) => {
      if (exchange.kind !== "http") return [];
      const call = exchange.request.upstream === api && !protocolOf(exchange.request) && read(requestStep(exchange));
      return call ? [[call.name, call.input_payload]] : [];
    });
    const varying = new RegExp(literalPattern(volatile.keys()) || "(?!)", "g");
    return mapLeaves(calls, (leaf) => String(leaf).replace(varying, "*"));
  };
  return apisRecordedIn(runs).filter(
    (api) => !known.includes(api) && !sameValue(writesTo(api, cassettes[0]), writesTo(api, cassettes[1])),
  );
}
