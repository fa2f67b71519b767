// The work of `record --from`, which makes baselines of saved runs.

import { join, resolve } from "node:path";
import { loadDocument, namedScenario, oneScenario, type RunFile } from "../../adapters/load.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Status } from "../../core/schemas/report.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { isComparable } from "../../gate/findings/measured-scenario.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import type { Project } from "../../project/config/project.js";
import { defaultBaselinePath, writeWithinSizeLimit } from "../../project/store/baselines.js";
import { envelopeNameFor, isTraceName } from "../../project/store/folders.js";
import { storedCassetteOf } from "../../project/store/recordings.js";
import { isRunReference } from "../../project/store/runs.js";
import type { Workspace } from "../../project/workspace.js";
import { renderJson } from "../../reporters/json.js";
import { whyIncidentGetsNoBaseline } from "../baselines/incidents.js";
import { modeOf } from "../baselines/update.js";
import { withExpectations } from "../grading/expectations.js";
import { whyNotToReplace } from "./live-runs.js";
import {
  loadOldBaseline,
  type RecordOptions,
  saveBaseline,
  type Target,
  targetOf,
  tellWhatNext,
} from "./new-baseline.js";

export async function recordFromFiles(
  sources: readonly string[],
  named: string | undefined,
  project: Project,
  options: RecordOptions,
  workspace: Workspace,
): Promise<Status> {
  const loaded: RunFile[] = [];
  for (const source of sources) loaded.push(await workspace.loadRuns(source, project.settings));
  const inResults = [...new Set(loaded.flatMap(({ scenarios }) => [...(scenarios?.keys() ?? [])]))];
  const [isSuite, out] = [inResults.length > 0 && loaded.every(({ scenarios }) => scenarios), options.out];
  const names = named === undefined ? inResults : [named];
  if (isSuite && names.length > 1 && out !== undefined && isTraceName(out))
    return copyResults(sources, out, project, workspace);

  const pathFor = (name: string): string =>
    out === undefined
      ? defaultBaselinePath(project.root, name)
      : isTraceName(out)
        ? out
        : join(out, envelopeNameFor(name));
  const targets: Target[] = isSuite
    ? names.map((name) => ({ name, settings: scenariosIn(project.settings).get(name) ?? {}, path: pathFor(name) }))
    : [targetOf(named, project, options, workspace.warn)];
  // All are read before any is written, so that a bad one changes nothing.
  const baselines = targets.map((target) => {
    const isInSome = loaded.some(({ scenarios }) => scenarios?.has(target.name));
    const all = loaded.flatMap((file, i) =>
      isInSome && file.scenarios?.has(target.name) === false
        ? []
        : withErrorPlace(sources[i]!, () => (isSuite ? namedScenario : oneScenario)(file, target.name).runs),
    );
    const runs = all.slice(-(options.runs ?? all.length));
    const graded = (run: AgentTrace): AgentTrace =>
      run.unrecorded ? run : withExpectations(run, resolvePolicy(project.settings, {}, target.settings));
    if (runs.some(isComparable)) return { target, runs: runs.map(graded) };
    throw new UserError(
      `${sources[0]}: no run has a step, so there is nothing to make a baseline of. Check that the agent's steps are recorded.`,
    );
  });
  for (const { target, runs } of baselines) {
    const old = await loadOldBaseline(target, project, options, workspace);
    const refusal =
      whyIncidentGetsNoBaseline(target, runs, project.settings) ?? (old && whyNotToReplace(target.path, old, runs));
    if (!refusal) continue;
    workspace.tell(refusal);
    return "fail";
  }
  for (const { target, runs } of baselines) {
    const cassette = isSuite || isRunReference(sources.at(-1)!) ? await cassetteAmong(runs, workspace) : undefined;
    // If the baseline is one of its own sources, the stamp keeps this from overwriting a change made since it was read.
    const stamp = loaded.find((_, i) => resolve(sources[i]!) === resolve(target.path))?.stamp;
    saveBaseline(target, { runs, mode: modeOf(target.settings, undefined), cassette }, stamp, project, workspace);
  }
  tellWhatNext(targets[0]!.path, false, workspace);
  return "pass";
}

function cassetteAmong(runs: readonly AgentTrace[], { store }: Workspace): Promise<Cassette | undefined> {
  const best = runs.findLast(({ success }) => success !== false) ?? runs.at(-1)!;
  return storedCassetteOf(store, best.trace_id);
}

/** Copies a result file, since no envelope can hold several scenarios. `diff` takes results as a baseline too. */
async function copyResults(
  [source, ...others]: readonly string[],
  out: string,
  { settings }: Project,
  { env, tell }: Workspace,
): Promise<Status> {
  if (others.length || source === "-")
    throw new UserError(
      `${out} is one file, and there are several scenarios. Name a folder with --out, or leave it out.`,
    );
  const results = new Redactor(settings.redaction, env).protocol((await loadDocument(source!)).data as JsonObject);
  await writeWithinSizeLimit(out, [...renderJson(results)]);
  tell(`Wrote the results to ${out}, for "agentdiff diff". Leave out --out to make baselines for "agentdiff check".`);
  return "pass";
}
