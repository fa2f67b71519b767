// Two versions of a prompt: what changed in the text, and the gate's verdict on their runs.

import { listed, showName, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Settings } from "../../core/schemas/settings.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { lineDiff } from "../../engine/line-diff.js";
import { evaluateScenarios } from "../../gate/evaluate.js";
import type { ScenarioRuns } from "../../gate/measured-scenario.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { kindOf } from "../../project/store/folders.js";
import { readText } from "../../project/store/read.js";
import { type Catalogue, described, type Version } from "./catalogue.js";
import { nameOf } from "./reporter.js";
import type { PromptDiff } from "./schema.js";
import { isHashed } from "./text.js";

/** `names` holds the old version and then the new one, each as vN, a tag, the start of a hash, or a text file. */
export function diffVersions(
  catalogue: Catalogue,
  names: readonly [string, string],
  settings: Settings,
  overrides: Settings,
): PromptDiff {
  const versions = names.map((name) => versionNamed(catalogue, name));
  const [old, fresh] = versions.map((version) => catalogue.withRuns(version)) as [Version, Version];
  const [old_version, new_version] = [described(old), described(fresh)];
  if (old.hash === fresh.hash)
    throw new UserError(`Both are the version ${nameOf(old_version)}, so there is nothing to compare. Name two.`);
  const all = [...new Set([...old.runs.keys(), ...fresh.runs.keys()])].map((name): ScenarioRuns => {
    const [before, after] = [new Set(old.runs.get(name)), new Set(fresh.runs.get(name))];
    return {
      name,
      // A run that has both is evidence for neither.
      baseline: [...before].filter((run) => !after.has(run)),
      candidates: [...after].filter((run) => !before.has(run)),
      policy: resolvePolicy(settings, overrides, scenariosIn(settings).get(name)),
    };
  });
  const cases = all.filter(({ baseline, candidates }) => baseline.length && candidates.length);
  const report = cases.length ? evaluateScenarios(cases, resolvePolicy(settings, overrides)) : null;
  const untested = all.filter((one) => !cases.includes(one)).map(({ name }) => showName(name));
  const holding = new Set(versions.flatMap((version) => catalogue.scenariosHolding(version)));
  const apart = [...holding].filter((name) => !old.runs.has(name) && !fresh.runs.has(name)).map(showName);
  // Borrowed runs may be those of a third version, as when lines were deleted and nothing was run since.
  const isUneven = additionTo(old) !== additionTo(fresh);
  const gaps = [
    ...(untested.length ? [`Not tested, for lack of runs of one version: ${listed(untested)}.`] : []),
    ...(apart.length
      ? [`Not tested, since other text is added to the prompt there: ${listed(apart)}. Name each with --scenario.`]
      : []),
    ...(isUneven ? ["The runs add different text to each version, so they may be those of another."] : []),
  ];
  const isReadable = !isHashed(old.text) && !isHashed(fresh.text);
  const lines = isReadable ? lineDiff(old.text, fresh.text) : [];
  const longest = Math.max(...[old, fresh].map(({ text }) => text.split("\n").length));
  const unrun = [old_version, new_version].filter(({ runs }) => !runs).map(nameOf);
  const lack = unrun.length ? `No run has ${unrun.join(" or ")}` : "No scenario has runs of each version alone";
  const status = report?.status === "pass" && gaps.length ? "inconclusive" : (report?.status ?? "inconclusive");
  return {
    kind: "agentdiff_prompt_diff",
    schema_version: REPORT_VERSION,
    status,
    passed: report?.passed ?? true,
    summary: report?.summary ?? `${lack}, so nothing was tested. Make some with "agentdiff run".`,
    old_version,
    new_version,
    lines,
    notes: [
      ...[old, fresh].flatMap(borrowing),
      ...(isReadable ? [] : ["Only the prompts' hashes were kept, so their text cannot be shown."]),
      ...(isReadable && lines.length < longest ? ["The prompts are too long to be shown whole."] : []),
      ...(report ? gaps : []),
    ],
    report,
  };
}

function versionNamed(catalogue: Catalogue, name: string): Version {
  const version = catalogue.find(name) ?? (kindOf(name) !== "missing" && catalogue.ofFile(name, readText(name)));
  if (version) return version;
  throw new UserError(`${showValue(name)} is no version, tag, hash or file. See "agentdiff prompt list".`);
}

function additionTo({ text, partOf }: Version): string | undefined {
  return partOf?.text.replace(text, "…");
}

function borrowing(version: Version): string[] {
  if (!version.partOf) return [];
  const [own, whole] = [version, version.partOf].map((one) => nameOf(described(one)));
  const added = showValue(additionTo(version), 200);
  return [`The runs of ${own} are those of ${whole}, which is ${added}.`];
}
