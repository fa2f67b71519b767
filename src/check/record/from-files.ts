// `record --from`: baselines of runs that are there already.
import { join, resolve } from "node:path";
import { loadDocument, namedScenario, oneScenario, type RunFile } from "../../adapters/load.js";
import { outOf, runsOf } from "../../cli/flags.js";
import { EXIT, type Io, tell } from "../../cli/io.js";
import { storeOf } from "../../cli/workspace.js";
import { UserError, within } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { expectationsOf } from "../../core/schemas/expectations.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { isComparable } from "../../gate/measured-scenario.js";
import { scenariosIn } from "../../gate/policy.js";
import type { Project } from "../../project/config/project.js";
import { defaultBaselinePath, writeReadable } from "../../project/store/baselines.js";
import { envelopeNameFor, isTraceName } from "../../project/store/folders.js";
import { storedCassetteOf } from "../../project/store/recordings.js";
import { isRunReference } from "../../project/store/runs.js";
import { loadInput } from "../../project/workspace.js";
import { renderJson } from "../../reporters/json.js";
import { withExpectations } from "../grading/expectations.js";
import { formerBaseline, keepBaseline, type RecordFlags, type Target, targetOf, tellWhatNext } from "./new-baseline.js";
import { whyToKeep } from "./live-runs.js";
import { modeOf } from "../baselines/update.js";

export async function recordFrom(
  sources: readonly string[],
  named: string | undefined,
  project: Project,
  flags: RecordFlags,
  io: Io,
): Promise<number> {
  const loaded: RunFile[] = [];
  for (const source of sources) loaded.push(await loadInput(source, flags, project.settings, io));
  const inResults = [...new Set(loaded.flatMap(({ scenarios }) => [...(scenarios?.keys() ?? [])]))];
  const [isSuite, out] = [inResults.length > 0 && loaded.every(({ scenarios }) => scenarios), outOf(flags)];
  const names = named === undefined ? inResults : [named];
  if (isSuite && names.length > 1 && out !== undefined && isTraceName(out))
    return copyResults(sources, out, project, io);

  const pathFor = (name: string): string =>
    out === undefined
      ? defaultBaselinePath(project.root, name)
      : isTraceName(out)
        ? out
        : join(out, envelopeNameFor(name));
  const targets: Target[] = isSuite
    ? names.map((name) => ({ name, settings: scenariosIn(project.settings).get(name) ?? {}, path: pathFor(name) }))
    : [targetOf(named, project, flags, io)];
  // All are read before any is written, so that a bad one changes nothing.
  const baselines = targets.map((target) => {
    const isInSome = loaded.some(({ scenarios }) => scenarios?.has(target.name));
    const all = loaded.flatMap((file, i) =>
      isInSome && file.scenarios?.has(target.name) === false
        ? []
        : within(sources[i]!, () => (isSuite ? namedScenario : oneScenario)(file, target.name).runs),
    );
    const runs = all.slice(-(runsOf(flags) ?? all.length));
    const judged = (run: AgentTrace): AgentTrace =>
      run.unrecorded ? run : withExpectations(run, expectationsOf(target.settings));
    if (runs.some(isComparable)) return { target, runs: runs.map(judged) };
    throw new UserError(
      `${sources[0]}: no run has a step, so there is nothing to make a baseline of. Check that the agent's steps are recorded.`,
    );
  });
  for (const { target, runs } of baselines) {
    const former = await formerBaseline(target, project, flags, io);
    const refusal = former && whyToKeep(target.path, former, runs);
    if (!refusal) continue;
    tell(io, refusal);
    return EXIT.regression;
  }
  for (const { target, runs } of baselines) {
    const cassette = isSuite || isRunReference(sources.at(-1)!) ? await cassetteAmong(runs, flags, io) : undefined;
    // The baseline may be one of its own sources.
    const stamp = loaded.find((_, i) => resolve(sources[i]!) === resolve(target.path))?.stamp;
    keepBaseline(target, { runs, mode: modeOf(target.settings, undefined), cassette }, stamp, project, io);
  }
  tellWhatNext(targets[0]!.path, false, io);
  return EXIT.pass;
}

function cassetteAmong(runs: readonly AgentTrace[], flags: RecordFlags, io: Io): Promise<Cassette | undefined> {
  const best = runs.findLast(({ success }) => success !== false) ?? runs.at(-1)!;
  return storedCassetteOf(storeOf(flags, io), best.trace_id);
}

/** One file can hold several scenarios only as results, which `diff` takes as a baseline too. */
async function copyResults(
  [source, ...others]: readonly string[],
  out: string,
  { settings }: Project,
  io: Io,
): Promise<number> {
  if (others.length || source === "-")
    throw new UserError(
      `${out} is one file, and there are several scenarios. Name a folder with --out, or leave it out.`,
    );
  const results = new Redactor(settings.redaction, io.env).protocol((await loadDocument(source!)).data as JsonObject);
  await writeReadable(out, [...renderJson(results)]);
  tell(
    io,
    `Wrote the results to ${out}, for "agentdiff diff". Leave out --out to make baselines for "agentdiff check".`,
  );
  return EXIT.pass;
}
