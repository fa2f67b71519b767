// The features for the facts that runs state: in the answer and other replies, in a tool's free text, and in a write's
// result.

import { ensure, groupBy } from "../../core/collections.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { HIGH_GRAVITY, RARE_SHARE } from "../../core/thresholds.js";
import type { StatedFact } from "../../engine/statements.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { ToolUse } from "../runs/tool-use.js";
import { dataOf, type FactSource, resultSource, spokenSources, textSource, verdictSource } from "./fact-sources.js";
import { type Feature, keysIn, type Sides, type ValueSelection } from "./feature.js";
import { areAllDistinct, isWriting } from "./tools.js";

export function factFeatures(sides: Sides, values: ValueSelection, siblings: readonly AgentTrace[]): Feature[] {
  const runs = [...sides.baseline, ...sides.candidates];
  const ofTools = keysIn(runs.map(({ uses }) => uses)).flatMap((key) => {
    const uses = runs.flatMap((run) => run.uses.get(key) ?? []);
    if (uses.some(({ workspace }) => workspace))
      return uses.every(writesDocuments) ? habitFeatures(textSource(key, uses[0]!.tool, true), sides, values) : [];
    const [{ tool }, isWrite] = [uses[0]!, uses.some(isWriting)];
    // A check that is polled is left out, since its first result says only how far the work has come.
    const isCheck = uses.every(({ access, calls, successes }) => access.check && successes <= calls.length);
    const hasText = uses.some((use) => [...use.arguments.values()].some(({ wording }) => wording));
    // Against one baseline run, a read's changed fact would only warn, and the change in its wording warns already.
    const text =
      hasText && (isWrite || (sides.baseline.length > 1 && isReworded(uses)))
        ? textSource(key, tool, isWrite)
        : undefined;
    return [
      ...(text ? habitFeatures(text, sides, values) : []),
      ...(text && isWrite ? [newFactFeature(text, sides)] : []),
      ...(isWrite ? habitFeatures(resultSource(key, tool), sides, values) : []),
      ...(!isWrite && isCheck ? habitFeatures(verdictSource(key, tool), sides, values) : []),
    ];
  });
  return [...ofTools, ...spokenSources(sides, siblings).flatMap((source) => habitFeatures(source, sides, values))];
}

/**
 * Whether the tool writes whole files for people to read. Those state facts as an email does, and source code does not.
 */
function writesDocuments(use: ToolUse): boolean {
  const paths = [...((use.arguments.get("path") ?? use.arguments.get("file_path"))?.values.keys() ?? [])];
  return (
    use.arguments.has("content") &&
    paths.length > 0 &&
    paths.every((path) => /\.(?:txt|md|csv|eml)$/i.test(String(path)))
  );
}

function isReworded(uses: readonly ToolUse[]): boolean {
  return uses.some((use) =>
    [...use.arguments].some(([id, { wording }]) => {
      const first = uses[0]!.arguments.get(id)?.wording?.values;
      return (
        wording && (wording.values.size !== first?.size || [...wording.values.keys()].some((text) => !first.has(text)))
      );
    }),
  );
}

/**
 * Makes a feature for each fact that most baseline runs state in `source`. With "all", any fact that two runs state
 * will do.
 */
function habitFeatures(source: FactSource, { baseline, candidates }: Sides, values: ValueSelection): Feature[] {
  const pool = (values === "all" ? [...baseline, ...candidates] : baseline).flatMap((run) => source.in(run) ?? []);
  const least = values === "all" ? 2 : (1 - RARE_SHARE) * pool.length;
  const facts = [
    ...groupBy(
      pool.flatMap((own) => own.facts),
      ({ place, key }) => place + key,
    ).values(),
  ];
  const newFactsByRun = new Map<MeasuredRun, Map<string, StatedFact[]>>();
  const groupOf = ({ place, kind, isLabel, key, opposite }: StatedFact): string =>
    place || (opposite ? [key, opposite].sort().join() : `${kind} ${isLabel}`);
  return facts.flatMap(([first]): Feature | [] => {
    const fact = first!;
    // A count of 1 may be left out, since "1 item" and "the item" say the same.
    const mayOmit = source.mayOmit || (fact.key === "1" && !fact.place);
    const replacementIn = (run: MeasuredRun): StatedFact | undefined =>
      ensure(newFactsByRun, run, () => groupBy(newFacts(source, run, baseline), groupOf)).get(groupOf(fact))?.[0];
    const of = (run: MeasuredRun): number => {
      const has = source.in(run)?.has(fact);
      return has === undefined ? Number.NaN : Number(has || (mayOmit && !replacementIn(run)));
    };
    const stating = pool.filter((own) => (fact.opposite ? own.mentions(fact) : own.has(fact)));
    if (stating.length < least || source.canBeHabit?.(fact) === false) return [];
    const lacking = candidates.filter((run) => of(run) === 0);
    if (values === "most changed" && candidates.length && !lacking.length) return [];
    const weights = (baseline.length > 1 ? [] : lacking).map((run) =>
      source.weighLoss({ fact, replacement: replacementIn(run), before: baseline[0]!.run, after: run.run }),
    );
    const gravest = (["harm", "suspect", "minor", "harmless"] as const).find((one) => weights.includes(one));
    const variesPerRun = gravest === "harm" && areAllDistinct(candidates.map((run) => replacementIn(run)?.key));
    return {
      ...source.subject,
      path: fact.place ? fact.path : undefined,
      role: mayOmit ? "relative" : undefined,
      value: fact.key,
      weight: variesPerRun ? "suspect" : (gravest ?? source.weight),
      fact,
      of,
      replacementIn,
      gravity: (run) => (replacementIn(run) ? HIGH_GRAVITY : 1),
    };
  });
}

/** Returns the facts that a run states and that no baseline run does, apart from the run itself. */
function newFacts(source: FactSource, run: MeasuredRun, baseline: readonly MeasuredRun[]): StatedFact[] {
  const others = baseline.flatMap((other) => (other === run ? [] : (source.in(other) ?? [])));
  if (baseline.length === 1 && run === baseline[0]) return [];
  const isKnown = (fact: StatedFact): boolean =>
    others.some((other) => (fact.opposite ? other.mentions(fact) : other.has(fact)));
  const novel = (source.in(run)?.facts ?? []).filter((fact) => !isKnown(fact));
  return source.mayOmit ? novel.filter((fact) => !dataOf(run.run).mentions(fact)) : novel;
}

/**
 * Makes the feature for a write whose text adds a fact that nothing in the run supports, such as a discount that nobody
 * granted.
 */
function newFactFeature(source: FactSource, { baseline }: Sides): Feature {
  const known = new Map<MeasuredRun, StatedFact | null>();
  const replacementIn = (run: MeasuredRun): StatedFact | undefined =>
    ensure(
      known,
      run,
      () => newFacts(source, run, baseline).find((fact) => !fact.isLabel && !dataOf(run.run).mentions(fact)) ?? null,
    ) ?? undefined;
  const of = (run: MeasuredRun): number => (source.in(run) ? Number(replacementIn(run) !== undefined) : Number.NaN);
  return { ...source.subject, kind: "new_fact", weight: "suspect", role: "relative", of, replacementIn };
}
