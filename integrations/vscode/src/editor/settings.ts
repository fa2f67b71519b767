import { resolve } from "node:path";
import * as vscode from "vscode";
import { locateCli } from "../core/locate.js";
import type { Setup } from "../core/project.js";

/** Each folder of a multi-root workspace has settings of its own. */
export function setupFor(folder: vscode.Uri): Setup {
  const settings = vscode.workspace.getConfiguration("agentdiff", folder);
  const root = vscode.workspace.getWorkspaceFolder(folder)?.uri ?? folder;
  const path = settings.get<string>("path");
  return {
    cli: locateCli(folder.fsPath, path && resolve(root.fsPath, path), process.env),
    budget: settings.get<number | null>("budget"),
  };
}
