// A stray is a baseline whose scenario was deleted, renamed or misspelt. Nothing checks it, so a suite that has one
// cannot pass.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { sameValue } from "../../core/canonical.js";
import { groupBy } from "../../core/collections.js";
import { undefinedIfUserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { StrayBaseline } from "../../core/schemas/check-record.js";
import { scenariosIn } from "../../gate/policy.js";
import { portablePath } from "../store/paths.js";
import { readText } from "../store/read.js";
import { recordedLaunch } from "../store/recordings.js";
import { dataFilesIn, withRows } from "./data-sets/expand.js";
import { SUITE_FILES } from "./find.js";
import { isOfPack, type Project } from "./project.js";
import { baselinesWithoutScenario } from "./recorded.js";
import { likelyNewNames } from "./scenario.js";

/**
 * Lists the baselines that a check of the whole project leaves out. `others` names those that are not strays, because a
 * table, a pack or a suite in another folder uses them.
 */
export async function uncheckedBaselines(project: Project): Promise<{ strays: StrayBaseline[]; others: string[] }> {
  const { root, settings, scenarios } = project;
  const notRun = [...baselinesWithoutScenario(project)];
  const known = [...scenariosIn(settings).keys(), ...(notRun.length ? await casesBelow(project) : [])];
  const declared = new Set(known.map((name) => name.normalize()));
  const hasUse = (name: string): boolean => declared.has(name) || isOfPack(name, settings);
  const strays = notRun.filter(([name]) => !hasUse(name));
  const unrecorded = scenarios.filter(({ baselinePath }) => !existsSync(baselinePath));
  const withSameTask = new Map<string, string[]>();
  const byFirstWords = groupBy(unrecorded, ({ input, turns }) => input ?? turns?.[0]);
  for (const [name, path] of unrecorded.length ? strays : []) {
    const launch = await recordedLaunch(path).catch(undefinedIfUserError);
    const firstWords = launch?.input ?? launch?.turns?.find(({ simulated }) => !simulated)?.user;
    const alike = (byFirstWords.get(firstWords) ?? []).filter(
      ({ agent }) =>
        launch && ("service" in agent ? "service" in launch.agent : sameValue(agent as Json, launch.agent as Json)),
    );
    withSameTask.set(
      name,
      alike.map((scenario) => scenario.name),
    );
  }
  const newNames = likelyNewNames(
    strays.map(([name]) => name),
    unrecorded.map(({ name }) => name),
    withSameTask,
  );
  return {
    strays: strays.map(([name, path]) => ({ name, file: portablePath(root, path), likely_name: newNames.get(name) })),
    others: notRun.map(([name]) => name).filter(hasUse),
  };
}

/**
 * Lists the cases and rows of every suite under `root`, each as CASE and as SUITE.CASE. A suite in any folder can be run by
 * naming it, so its baselines are in use.
 */
async function casesBelow({ root, settings }: Project): Promise<string[]> {
  const { parseSuite } = await import("./suites.js");
  const options = { cwd: root, ignore: ["**/node_modules", "**/site-packages"], followSymbolicLinks: false };
  return globSync(`**/${SUITE_FILES}`, options).flatMap((name) => {
    const file = join(root, name);
    try {
      return parseSuite(file, readText(file), { needsAgent: false }).flatMap((one) => {
        const { service, redaction } = settings;
        const withOwnRows = withRows(
          { service, redaction, scenario: { [one.name]: one.settings } },
          dataFilesIn([root]),
        );
        return [...scenariosIn(withOwnRows).keys()].flatMap((name) => [name, `${one.suite}.${name}`]);
      });
    } catch (error) {
      return undefinedIfUserError(error) ?? [];
    }
  });
}
