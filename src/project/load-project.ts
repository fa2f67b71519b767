// This is not a method of `Workspace`, so that `diff` starts without the code that reads suites.
import { openProject, type Project } from "./config/project.js";
import type { Workspace } from "./workspace.js";

/** Opens the workspace's project. `words` come from the command line, and may name further suites. */
export async function loadProject(workspace: Workspace, words: readonly string[] = []): Promise<Project> {
  return openProject(workspace.root, await workspace.loadSettings(), words, workspace.warn);
}
