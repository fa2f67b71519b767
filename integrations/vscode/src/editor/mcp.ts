// This module shows the results of the MCP scan in the Problems view.
import { dirname } from "node:path";
import * as vscode from "vscode";
import { groupBy } from "../../../../src/core/collections.js";
import { UserError } from "../../../../src/core/errors.js";
import { incompleteScanProblem, type Problem, problemsOf, scan } from "../core/scan.js";
import { errorLines, escapeLabel } from "../core/text.js";
import { isCancellation, withCancelButton } from "./cancelling.js";
import { setupFor } from "./settings.js";

const CONFIGS = "**/{*mcp*.json,claude_desktop_config.json}";
const DEPTHS = [
  { label: "Read the config only", detail: "Starts nothing, so the servers' tools stay unknown.", connect: false },
  { label: "Connect to the servers", detail: "Runs each command in the file, and calls each URL.", connect: true },
];

export async function scanMcp(diagnostics: vscode.DiagnosticCollection, clicked?: vscode.Uri): Promise<void> {
  const file = clicked ?? (await pickConfig());
  const depth = file && (await vscode.window.showQuickPick(DEPTHS, { title: `Scan ${nameOf(file)}` }));
  if (!file || !depth) return;
  if (vscode.workspace.textDocuments.some(({ uri, isDirty }) => isDirty && uri.fsPath === file.fsPath))
    throw new UserError(`${nameOf(file)} has unsaved changes, which the scan would not see. Save it first.`);
  const folder = vscode.workspace.getWorkspaceFolder(file)?.uri ?? vscode.Uri.file(dirname(file.fsPath));
  const publish = (problems: Problem[]): void => {
    diagnostics.delete(file);
    for (const [path, some] of groupBy(problems, (problem) => problem.file))
      diagnostics.set(vscode.Uri.file(path), some.map(diagnosticOf));
    if (problems.length) vscode.commands.executeCommand("workbench.actions.view.problems");
  };
  try {
    const report = await withCancelButton(`Scanning ${nameOf(file)}`, (signal) =>
      scan(setupFor(folder).cli, folder.fsPath, file.fsPath, depth.connect, { signal }),
    );
    const problems = problemsOf(report, folder.fsPath, file.fsPath);
    publish(problems);
    const verdict = escapeLabel([report.summary, ...report.notes].join(" "));
    vscode.window[problems.length ? "showWarningMessage" : "showInformationMessage"](verdict);
  } catch (error) {
    if (isCancellation(error)) return;
    // The error is listed as a problem. A notification fades, and an empty Problems view would look like a clean scan.
    publish([incompleteScanProblem(file.fsPath, errorLines(error).join(" "))]);
  }
}

async function pickConfig(): Promise<vscode.Uri | undefined> {
  const found = await vscode.workspace.findFiles(CONFIGS, "**/node_modules/**");
  const choices = [...found.map((uri) => ({ label: nameOf(uri), uri })), { label: "Another file...", uri: undefined }];
  const choice = await vscode.window.showQuickPick(choices, { title: "MCP config" });
  return choice && (choice.uri ?? (await vscode.window.showOpenDialog({ title: "MCP config" }))?.[0]);
}

function nameOf(file: vscode.Uri): string {
  return escapeLabel(vscode.workspace.asRelativePath(file));
}

function diagnosticOf({ line, level, code, message }: Problem): vscode.Diagnostic {
  const wholeLine = new vscode.Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER);
  const diagnostic = new vscode.Diagnostic(wholeLine, escapeLabel(message), vscode.DiagnosticSeverity[level]);
  return Object.assign(diagnostic, { source: "agentdiff", code: escapeLabel(code) });
}
