// The code in `core/` talks to the CLI and does not import `vscode`. The code in `editor/` connects it to the editor.
import * as vscode from "vscode";
import { errorLines, escapeLabel } from "./core/text.js";
import { cancelAll, isCancellation } from "./editor/cancelling.js";
import { approve, showFlameGraph, showReport, targetOf } from "./editor/commands.js";
import { scanMcp } from "./editor/mcp.js";
import { addRunProfiles } from "./editor/test-runs.js";
import { Tree } from "./editor/tree.js";
import { watchProjects } from "./editor/watching.js";

/** The manifest prevents activation in a workspace that is not trusted. */
export function activate({ subscriptions }: vscode.ExtensionContext): void {
  const controller = vscode.tests.createTestController("agentdiff", "agentdiff");
  const diagnostics = vscode.languages.createDiagnosticCollection("agentdiff");
  const tree = new Tree(controller);
  controller.resolveHandler = () => tree.refresh([]);
  controller.refreshHandler = () => tree.refresh();
  addRunProfiles(tree);
  subscriptions.push(
    controller,
    diagnostics,
    watchProjects(tree),
    command("scanMcp", (file?: vscode.Uri) => scanMcp(diagnostics, file)),
    ...Object.entries({ showReport, showFlameGraph, approve }).map(([name, act]) =>
      command(name, async (item?: vscode.TestItem) => {
        const target = await targetOf(tree, item);
        if (target) await act(target);
      }),
    ),
    { dispose: cancelAll },
  );
}

/** Registers a command that shows its own errors, because the editor would show links in their text as live links. */
function command<T>(name: string, act: (subject?: T) => Promise<void>): vscode.Disposable {
  return vscode.commands.registerCommand(`agentdiff.${name}`, (subject?: T) =>
    act(subject).catch((error: unknown) => {
      if (!isCancellation(error)) vscode.window.showErrorMessage(errorLines(error).map(escapeLabel).join(" "));
    }),
  );
}
