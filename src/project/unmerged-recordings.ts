import { showName } from "../core/display.js";
import { localShellWord } from "../reporters/safe-text.js";
import type { Scenario } from "./config/project.js";
import { unmergedAmong } from "./git/unmerged.js";
import { cassettePathOf } from "./store/folders.js";
import type { Workspace } from "./workspace.js";

/** Asks git for recordings in conflict. With the attributes that `init` writes, they have no markers to show it. */
export function warnOfUnmerged(scenarios: readonly Scenario[], { root, env, warn }: Workspace): void {
  const filesOf = ({ baselinePath }: Scenario): string[] => [baselinePath, cassettePathOf(baselinePath)];
  const unmerged = new Set(unmergedAmong(scenarios.flatMap(filesOf), root, env));
  for (const scenario of scenarios) {
    const files = filesOf(scenario).filter((file) => unmerged.has(file));
    if (!files.length) continue;
    const add = `git add ${files.map((file) => localShellWord(file)).join(" ")}`;
    warn(
      `Both sides of a git merge conflict recorded ${showName(scenario.name)}. Unless you have since, record the merged agent with "agentdiff record ${localShellWord(scenario.name)}". Then run "${add}".`,
    );
  }
}
