import * as vscode from "vscode";
import type { Tree } from "./tree.js";

const DEFINITIONS = "**/{agentdiff.toml,*.yml,*.yaml,*.envelope.json,*.cassette.json}";
const QUIET_MS = 300;

/** Refreshes the tree when project files change. A checkout changes many files at once, so it waits for a pause. */
export function watchProjects(tree: Tree): vscode.Disposable {
  const changed: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  const note = ({ fsPath }: vscode.Uri): void => {
    changed.push(fsPath);
    clearTimeout(timer);
    timer = setTimeout(() => tree.refresh(changed.splice(0)), QUIET_MS);
  };
  const watcher = vscode.workspace.createFileSystemWatcher(DEFINITIONS);
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(note),
    watcher.onDidChange(note),
    watcher.onDidDelete(note),
    vscode.workspace.onDidChangeWorkspaceFolders(() => tree.refresh([])),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("agentdiff.path") && tree.refresh(),
    ),
    { dispose: () => clearTimeout(timer) },
  );
}
