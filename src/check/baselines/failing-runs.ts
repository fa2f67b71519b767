import { counted } from "../../core/display.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { hasCrashed } from "../../core/unmet.js";
import { commonFailures } from "../grading/expectations.js";

/**
 * Why new runs must not take the place of a baseline's, if they must not. A baseline in which failure is usual makes it
 * normal, and no later failure could block. One that was as bad before loses nothing.
 */
export function tooManyFailures(former: readonly AgentTrace[], fresh: readonly AgentTrace[]): string | undefined {
  const isWorse = (fails: (run: AgentTrace) => boolean): boolean =>
    (mostly(fresh, fails) && !mostly(former, fails)) || (fresh.every(fails) && !former.every(fails));
  const hasFailed = ({ success }: AgentTrace): boolean => success === false;
  const crashes = isWorse((run) => hasCrashed(run) && run.metadata?.failure !== undefined);
  if (!crashes && !(former.some(({ success }) => success) && isWorse(hasFailed))) return undefined;
  const [{ message = "A run failed" } = {}] = commonFailures(fresh);
  const advice = crashes ? "" : " If the task itself has changed, change what is expected first.";
  return `${fresh.filter(hasFailed).length} of ${counted(fresh.length, "new run")} failed. ${message}.${advice}`;
}

export function mostly(runs: readonly AgentTrace[], test: (run: AgentTrace) => boolean): boolean {
  return 2 * runs.filter(test).length > runs.length;
}
