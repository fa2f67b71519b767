import type { Environment } from "../core/environment.js";
import { withCosts } from "../core/pricing/costs.js";
import { Redactor } from "../core/redaction/redactor.js";
import { redactTrace } from "../core/redaction/traces.js";
import type { Settings } from "../core/schemas/settings.js";
import type { AgentTrace } from "../core/schemas/trace.js";

/** Redacts and prices runs that have just been read, so that no report or later write can hold a secret. */
export function redactAndPrice(
  runs: readonly AgentTrace[],
  settings: Settings,
  ...environments: Environment[]
): AgentTrace[] {
  const redactor = new Redactor(settings.redaction, ...environments);
  return runs.map((run) => withCosts(redactTrace(run, redactor), settings.pricing));
}
