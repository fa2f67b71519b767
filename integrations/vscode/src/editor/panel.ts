import * as vscode from "vscode";
import type { Page } from "../core/pages.js";
import { escapeLabel } from "../core/text.js";

const OPTIONS = { enableScripts: false, enableCommandUris: false, localResourceRoots: [], enableFindWidget: true };

let panel: vscode.WebviewPanel | undefined;

/** Every page is shown in the same panel, in place of the one before. */
export function showPage({ title, html }: Page): void {
  if (!panel) {
    panel = vscode.window.createWebviewPanel("agentdiff", "", vscode.ViewColumn.Active, OPTIONS);
    panel.onDidDispose(() => {
      panel = undefined;
    });
  }
  panel.title = escapeLabel(title);
  panel.webview.html = html;
  panel.reveal();
}
