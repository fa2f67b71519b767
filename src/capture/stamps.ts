import type { Redactor } from "../core/redaction/redactor.js";
import { withRedactionVersion } from "../core/redaction/traces.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { withStart } from "../engine/times/run-times.js";
import { localClock, type Period } from "./replay/times.js";

/** Notes what a later comparison needs to know of a redacted run that was just captured: whose its masks are, and its time. */
export function stamped(trace: AgentTrace, redactor: Redactor, period: Period): AgentTrace {
  return withStart(withRedactionVersion(trace, redactor), localClock(period));
}
