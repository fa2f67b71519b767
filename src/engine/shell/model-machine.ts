// Commands that hold placeholders are read as if they ran on one machine, whichever made the run. Its project, home and
// temporary folders lie apart, so a command's effect is the same for every checkout.

import { type Folders, foldersOf } from "../../core/folders/folders.js";
import { placeholderOf, splitPath } from "../../core/folders/paths.js";
import { Placeholders } from "../../core/folders/placeholders.js";
import { mapTraceTexts, type RewriteText } from "../../core/folders/texts.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { HOME, isWithin } from "./places.js";
import { rootOf } from "./root.js";

const PROJECT = "/project";
const FOLDERS: Folders = { project: [PROJECT], home: [HOME], temp: ["/tmp"], repository: ["/repo"], cwd: ["/code"] };
const APART = new Placeholders(FOLDERS);

/**
 * Returns a function that gives a text of this run that machine's folders in place of their placeholders. A project
 * that was in the temporary folder stays there, since emptying that folder destroys it.
 */
export function modelFoldersFor(trace: AgentTrace): RewriteText {
  const spellings = trace.metadata?.cwd === placeholderOf("project") ? foldersOf(trace)?.project : undefined;
  const inTemp = spellings?.find((path) => splitPath(path)?.[0] === "temp");
  return (inTemp ? new Placeholders({ ...FOLDERS, project: [APART.fill(inTemp).replace("#", "-")] }) : APART).fill;
}

/** Tells whether a run's commands and edits show that it works in the project, and not in a sandbox or a clone. */
export function worksInProject(trace: AgentTrace): boolean {
  return Boolean(foldersOf(trace)?.project) && isWithin(rootOf(mapTraceTexts(trace, APART.fill)) ?? "", PROJECT);
}

/** States the run's folder, which would otherwise be guessed from its paths, even from a stray one. */
export function withProjectAsRoot(trace: AgentTrace): AgentTrace {
  return { ...trace, metadata: { cwd: placeholderOf("project"), ...trace.metadata } };
}
