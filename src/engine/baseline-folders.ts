// Spells each run's paths as the baseline does, so that the machine on which a run was made does not count as a change.

import { type Folders, foldersOf, hidden } from "../core/folders/folders.js";
import { ancestorsOf, possiblePathsIn, splitPath } from "../core/folders/paths.js";
import { Placeholders } from "../core/folders/placeholders.js";
import { isBelowRoot, knownReading, type PathReadings, readingsIn, respelled } from "../core/folders/readings.js";
import { areSiblingNames, IN_TEMPORARY_FOLDER } from "../core/folders/temporary-names.js";
import { mapTraceTexts } from "../core/folders/texts.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { withProjectAsRoot, worksInProject } from "./shell/model-machine.js";

const TEMPORARY_NAMES = new RegExp(String.raw`${IN_TEMPORARY_FOLDER}[\w-]{6,255}`, "g");
/** A name is compared with at most this many of the baseline's, which keeps the search linear. */
const MAX_NAMES = 50;

/** Paths are matched only against the first `baselineSize` runs, so that no later run depends on another. */
export function withBaselineFolders(traces: readonly AgentTrace[], baselineSize: number): readonly AgentTrace[] {
  const folders = traces.map(foldersOf);
  const keyOf = (one: Folders): string => JSON.stringify(hidden(one));
  const ofBaseline = new Map(folders.slice(0, baselineSize).flatMap((one) => (one ? [[keyOf(one), one]] : [])));
  // A baseline without placeholders, such as one of an earlier release, has real paths.
  if (!ofBaseline.size)
    return traces.map((trace, at) => (folders[at] ? mapTraceTexts(trace, new Placeholders(folders[at]).fill) : trace));
  const [others, known] = [[...ofBaseline.values()], new Set<string>()];
  const respelledRuns: AgentTrace[] = [];
  let learned = 0;
  for (const [at, trace] of traces.entries()) {
    // Runs that all have the same folders spell their paths alike already.
    const isAlike = ofBaseline.size === 1 && ofBaseline.has(keyOf(folders[at] ?? {}));
    for (; !isAlike && learned < Math.min(at, baselineSize); learned++)
      for (const path of foundIn(respelledRuns[learned]!, possiblePathsIn))
        for (const one of ancestorsOf(path)) known.add(one);
    respelledRuns.push(isAlike ? trace : withKnownSpellings(trace, folders[at] ?? {}, others, known));
  }
  const runs = withoutFreshNames(respelledRuns, baselineSize);
  return runs.slice(0, baselineSize).some(worksInProject) ? runs.map(withProjectAsRoot) : runs;
}

/** A path that is not `known` keeps its placeholder, or gets that of the baseline's folder that it is in. */
function withKnownSpellings(trace: AgentTrace, own: Folders, others: Folders[], known: Set<string>): AgentTrace {
  const choose = (one: PathReadings): string =>
    knownReading(one, known) ??
    one.readings.find((reading) => splitPath(reading) && !isBelowRoot(one.path, reading)) ??
    one.path;
  return mapTraceTexts(trace, (text) => {
    const paths = /[/%\\[]/.test(text)
      ? readingsIn(text, own, others).filter(({ readings }) => readings.length > 1)
      : [];
    return paths.length ? respelled(text, paths, paths.map(choose)) : text;
  });
}

/**
 * Numbers the names that `mkdtemp` made. The baseline shows them: each is in one run alone, and another run has its
 * like.
 */
function withoutFreshNames(runs: readonly AgentTrace[], baselineSize: number): readonly AgentTrace[] {
  const namesOf = (run: AgentTrace): string[] => [
    ...foundIn(run, (text) => (/te?mp/.test(text) && text.match(TEMPORARY_NAMES)) || []),
  ];
  const byRun = runs.slice(0, baselineSize).map((run) => new Set(namesOf(run)));
  const isFixed = (name: string): boolean => byRun.filter((names) => names.has(name)).length > 1;
  const single = byRun.map((names) => [...names].filter((name) => !isFixed(name)).slice(0, MAX_NAMES));
  const fresh = single.flatMap((names, at) =>
    names.filter((name) => single.some((theirs, k) => k !== at && theirs.some((one) => areSiblingNames(name, one)))),
  );
  if (!fresh.length) return runs;
  return runs.map((run) => {
    const own = namesOf(run).filter((name) => !isFixed(name) && fresh.some((one) => areSiblingNames(one, name)));
    const numbers = new Map(own.map((name, i) => [name, `temporary-${i + 1}`]));
    return mapTraceTexts(run, (text) => text.replace(TEMPORARY_NAMES, (name) => numbers.get(name) ?? name));
  });
}

/** The steps come first, so that the order is that in which the run met them. */
function foundIn(run: AgentTrace, find: (text: string) => string[]): Set<string> {
  const found = new Set<string>();
  const { steps, ...rest } = run;
  mapTraceTexts({ steps, ...rest }, (text) => {
    for (const one of find(text)) found.add(one);
    return text;
  });
  return found;
}
