// Compares two versions of a prompt: their text, and their runs by the gate's rules.

import { listed, showName, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Settings } from "../../core/schemas/settings.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { lineDiff } from "../../engine/line-diff.js";
import { evaluateScenarios } from "../../gate/evaluate.js";
import type { ScenarioRuns } from "../../gate/findings/measured-scenario.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { kindOf } from "../../project/store/folders.js";
import { readText } from "../../project/store/read.js";
import { describeVersion, type PromptCatalogue, type Version } from "./catalogue.js";
import { nameOf } from "./reporter.js";
import type { PromptDiff } from "./schema.js";
import { isHashed } from "./text.js";

/** `names` holds the old version and then the new one, each as vN, a tag, the start of a hash, or a text file. */
export function diffVersions(
  catalogue: PromptCatalogue,
  names: readonly [string, string],
  settings: Settings,
  overrides: Settings,
): PromptDiff {
  const versions = names.map((name) => versionNamed(catalogue, name));
  const [oldPrompt, newPrompt] = versions.map((version) => catalogue.withBorrowedRuns(version)) as [Version, Version];
  const [old_version, new_version] = [describeVersion(oldPrompt), describeVersion(newPrompt)];
  if (oldPrompt.hash === newPrompt.hash)
    throw new UserError(`Both are the version ${nameOf(old_version)}, so there is nothing to compare. Name two.`);
  const all = [...new Set([...oldPrompt.runs.keys(), ...newPrompt.runs.keys()])].map((name): ScenarioRuns => {
    const [before, after] = [new Set(oldPrompt.runs.get(name)), new Set(newPrompt.runs.get(name))];
    return {
      name,
      // A run that used both versions is evidence for neither.
      baseline: [...before].filter((run) => !after.has(run)),
      candidates: [...after].filter((run) => !before.has(run)),
      policy: resolvePolicy(settings, overrides, scenariosIn(settings).get(name)),
    };
  });
  const cases = all.filter(({ baseline, candidates }) => baseline.length && candidates.length);
  const report = cases.length ? evaluateScenarios(cases, resolvePolicy(settings, overrides)) : null;
  const untested = all.filter((one) => !cases.includes(one)).map(({ name }) => showName(name));
  const containingScenarios = new Set(versions.flatMap((version) => catalogue.scenariosContaining(version)));
  const withOtherText = [...containingScenarios]
    .filter((name) => !oldPrompt.runs.has(name) && !newPrompt.runs.has(name))
    .map(showName);
  // If the text around the two versions differs, the borrowed runs may be those of a third version. That happens when
  // lines were deleted from the file and nothing was run since.
  const addsDifferentText = textAround(oldPrompt) !== textAround(newPrompt);
  const gaps = [
    ...(untested.length ? [`Not tested, for lack of runs of one version: ${listed(untested)}.`] : []),
    ...(withOtherText.length
      ? [
          `Not tested, since other text is added to the prompt there: ${listed(withOtherText)}. Name each with --scenario.`,
        ]
      : []),
    ...(addsDifferentText ? ["The runs add different text to each version, so they may be those of another."] : []),
  ];
  const isReadable = !isHashed(oldPrompt.text) && !isHashed(newPrompt.text);
  const lines = isReadable ? lineDiff(oldPrompt.text, newPrompt.text) : [];
  const longest = Math.max(...[oldPrompt, newPrompt].map(({ text }) => text.split("\n").length));
  const withoutRuns = [old_version, new_version].filter(({ runs }) => !runs).map(nameOf);
  const reason = withoutRuns.length
    ? `No run has ${withoutRuns.join(" or ")}`
    : "No scenario has runs of each version alone";
  const status = report?.status === "pass" && gaps.length ? "inconclusive" : (report?.status ?? "inconclusive");
  return {
    kind: "agentdiff_prompt_diff",
    schema_version: REPORT_VERSION,
    status,
    passed: report?.passed ?? true,
    summary: report?.summary ?? `${reason}, so nothing was tested. Make some with "agentdiff run".`,
    old_version,
    new_version,
    lines,
    notes: [
      ...[oldPrompt, newPrompt].flatMap(borrowedRunsNotes),
      ...(isReadable ? [] : ["Only the prompts' hashes were kept, so their text cannot be shown."]),
      ...(isReadable && lines.length < longest ? ["The prompts are too long to be shown whole."] : []),
      ...(report ? gaps : []),
    ],
    report,
  };
}

function versionNamed(catalogue: PromptCatalogue, name: string): Version {
  const version = catalogue.find(name) ?? (kindOf(name) !== "missing" && catalogue.ofFile(name, readText(name)));
  if (version) return version;
  throw new UserError(`${showValue(name)} is no version, tag, hash or file. See "agentdiff prompt list".`);
}

/** Returns the prompt whose runs this version borrows, with "…" in place of the version's own text. */
function textAround({ text, partOf }: Version): string | undefined {
  return partOf?.text.replace(text, "…");
}

function borrowedRunsNotes(version: Version): string[] {
  if (!version.partOf) return [];
  const [own, whole] = [version, version.partOf].map((one) => nameOf(describeVersion(one)));
  const added = showValue(textAround(version), 200);
  return [`The runs of ${own} are those of ${whole}, which is ${added}.`];
}
