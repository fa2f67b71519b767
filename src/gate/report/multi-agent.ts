// Measures how the agents of a multi-agent run work together. docs/insights.md defines each figure.

import { ensure, groupBy } from "../../core/collections.js";
import { forEachLeaf, type Json, stringifyJson } from "../../core/json.js";
import type { MultiAgentFigures } from "../../core/schemas/figures.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import { knownMean, mean, sum } from "../../core/statistics/summary.js";
import { hasFailed } from "../../engine/failures.js";
import { isIdKey, leafText, looksLikeId, TOKEN } from "../../engine/identifiers.js";
import type { Run } from "../../engine/run.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";

/** A turn is a stretch of consecutive steps by one agent. */
interface Turn {
  agent: string;
  steps: TraceStep[];
  /** The positions of those steps in the run. */
  positions: number[];
}

/**
 * Returns undefined unless some run of the scenario has several agents. Both sides count toward that, so that a team
 * which shrank to one agent is still reported.
 */
export function multiAgentFiguresOf(
  runs: readonly Run[],
  { runs: allRuns, baseline, candidates, policy }: PreparedRuns,
): MultiAgentFigures | undefined {
  if (!allRuns.some((run) => agentsOf(run).size > 1) || !runs.some((run) => agentsOf(run).size)) return undefined;
  const teams = baseline.map(agentsOf);
  const inEveryBaselineRun = candidates.length
    ? [...teams[0]!].filter((agent) => teams.every((team) => team.has(agent)))
    : [];
  const expected = policy.expectedAgents ?? inEveryBaselineRun;
  const figures = runs.map((run) => {
    const [turns, agents] = [turnsOf(run), agentsOf(run)];
    return {
      delegation: expected.filter((agent) => agents.has(agent)).length / expected.length,
      fidelity: fidelityOf(turns, run.trace.task_input, policy.handoffPreserves),
      redundancy: redundancyOf(run, turns),
      cascade: cascadeOf(turns),
      efficiency: efficiencyOf(turns),
    };
  });
  const average = (key: keyof (typeof figures)[number]): number | null => knownMean(figures.map((one) => one[key]));
  return {
    agents: [...new Set(runs.flatMap((run) => [...agentsOf(run)]))],
    delegation_accuracy: average("delegation"),
    handoff_fidelity: average("fidelity"),
    redundancy_rate: average("redundancy"),
    cascade_failure_depth: average("cascade")!,
    communication_efficiency: average("efficiency"),
  };
}

function nameIn({ metadata }: TraceStep, key: string): string | undefined {
  return typeof metadata?.[key] === "string" ? metadata[key] : undefined;
}

function agentsOf({ steps }: Run): Set<string> {
  const agents = new Set<string | undefined>();
  for (const step of steps) agents.add(nameIn(step, "agent")).add(nameIn(step, "handoff_to"));
  agents.delete(undefined);
  return agents as Set<string>;
}

/** A step that names no agent belongs to the one that was last handed the work. */
function turnsOf({ steps, trace }: Run): Turn[] {
  const turns: Turn[] = [];
  let current = steps.map((step) => nameIn(step, "agent"))[0] ?? trace.agent_name;
  steps.forEach((step, i) => {
    const agent = nameIn(step, "agent") ?? current;
    if (turns.at(-1)?.agent !== agent) turns.push({ agent, steps: [], positions: [] });
    turns.at(-1)!.steps.push(step);
    turns.at(-1)!.positions.push(i);
    current = nameIn(step, "handoff_to") ?? agent;
  });
  return turns;
}

/**
 * Agent A finds order O-1 and hands off, and agent B then passes O-2 to a tool: the id was lost. This returns the share
 * of ids that later turns got right. With `preserved`, the values of those keys are followed in place of ids.
 */
function fidelityOf(turns: readonly Turn[], task: Json, preserved: readonly string[] | undefined): number {
  const isFact = (key: string, text: string): boolean =>
    preserved ? preserved.includes(key) : isIdKey(key) || looksLikeId(text);
  const factsIn = (values: readonly Json[]): Map<string, Set<string>> => {
    const facts = new Map<string, Set<string>>();
    for (const value of values)
      forEachLeaf(value, (leaf, key) => {
        const text = leafText(leaf);
        if (text !== undefined && isFact(key, text)) ensure(facts, key, () => new Set()).add(text);
      });
    return facts;
  };
  const known = factsIn([task]);
  const wordsIn = (value: Json): string[] => {
    const words: string[] = [];
    forEachLeaf(value, (leaf) => {
      const text = leafText(leaf) ?? "";
      for (const word of [text, ...(text.match(TOKEN) ?? [])]) words.push(word);
    });
    return words;
  };
  const wordsSeen = new Set(wordsIn(task));
  const outcomes = turns.flatMap(({ steps }, t) => {
    const unused = new Set(t ? known.keys() : []);
    const inherited = new Set(unused);
    const kept: boolean[] = [];
    for (const { step_type, input_payload, output_payload } of steps) {
      for (const [key, values] of factsIn(step_type === "tool_call" ? [input_payload] : [])) {
        if (inherited.has(key)) for (const text of values) kept.push(known.get(key)!.has(text) || wordsSeen.has(text));
        unused.delete(key);
      }
      if (step_type === "llm_call") continue;
      // An id that the receiving agent looks up for itself was not lost in the hand-off. But its own arguments are no
      // source of an id, even when a tool echoes them.
      const own = new Set(step_type === "tool_call" && t > 0 ? wordsIn(input_payload) : []);
      const payloads = [input_payload, output_payload];
      for (const [key, values] of factsIn(payloads))
        for (const text of values) if (!own.has(text)) ensure(known, key, () => new Set()).add(text);
      if (!preserved) for (const word of wordsIn(payloads)) if (!own.has(word)) wordsSeen.add(word);
    }
    const shown = preserved ? stringifyJson([turns[t - 1]?.steps.at(-1)?.input_payload, steps]) : "";
    if (preserved) for (const key of unused) kept.push([...known.get(key)!].some((text) => shown.includes(text)));
    return kept.map(Number);
  });
  return mean(outcomes);
}

function redundancyOf(run: Run, turns: readonly Turn[]): number {
  if (run.trace.unrecorded) return Number.NaN;
  const calls = turns.flatMap(({ agent, positions }) =>
    positions
      .filter((i) => run.isTool(i) && !nameIn(run.steps[i]!, "handoff_to"))
      .map((i) => ({ agent, call: run.call[i] })),
  );
  const shared = [...groupBy(calls, ({ call }) => call).values()].filter((same) =>
    same.some(({ agent }) => agent !== same[0]!.agent),
  );
  return sum(shared.map(({ length }) => length - 1)) / calls.length;
}

function cascadeOf(turns: readonly Turn[]): number {
  let [streak, longest] = [0, 0];
  for (const { steps } of turns) {
    streak = endsFailed(steps) ? streak + 1 : 0;
    longest = Math.max(longest, streak);
  }
  return longest;
}

/** Whether some tool, or the model, failed the last time that it was called. */
export function endsFailed(steps: readonly TraceStep[]): boolean {
  return [...new Map(steps.map((step) => [step.name, step])).values()].some(hasFailed);
}

function efficiencyOf(turns: readonly Turn[]): number {
  const tokensOf = (step: TraceStep): number | [] =>
    step.tokens?.total_tokens || (step.step_type === "llm_call" && !hasFailed(step) ? Number.NaN : []);
  const tokens = turns.map(({ steps }) => steps.flatMap(tokensOf));
  return 1 - sum(tokens.slice(1).map(([first = 0]) => first)) / sum(tokens.flat());
}
