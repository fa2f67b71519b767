// Compiled against the installed package. Each expected error shows that a type is not `any`.
import { type AgentTrace, evaluate, parseTrace } from "agentdiff";
import { tool } from "agentdiff/sdk";
import { expectTrace } from "agentdiff/vitest";

const run: AgentTrace = parseTrace([]);
export const passed: boolean = evaluate([run], [run], { invariants: { critical_tools: ["refund"] } }).passed;
// @ts-expect-error
evaluate([run], [run], { invariants: { critical_tools: 1 } });

const refund = tool("refund", (amount: number) => amount);
// @ts-expect-error
refund("20");

// @ts-expect-error
expectTrace(run).succeeded().costBelow("1");
