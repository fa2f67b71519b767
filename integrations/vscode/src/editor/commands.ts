// These commands act on a project, a suite or a scenario.
import * as vscode from "vscode";
import { counted, showName } from "../../../../src/core/display.js";
import { UserError } from "../../../../src/core/errors.js";
import { briefLine } from "../../../../src/reporters/suite.js";
import { diffPage, flamePage } from "../core/pages.js";
import { approvableScenarios, type Project } from "../core/project.js";
import { escapeLabel } from "../core/text.js";
import { withCancelButton } from "./cancelling.js";
import { showPage } from "./panel.js";
import type { Tree } from "./tree.js";

export interface Target {
  project: Project;
  label: string;
  names: string[];
}

/** The target is the item that was clicked. A command from the palette has no item, so it acts on a whole project. */
export async function targetOf(tree: Tree, clicked: vscode.TestItem | undefined): Promise<Target | undefined> {
  const item = clicked ?? (await pickProject(tree));
  const root = item && tree.rootOf(item);
  if (!item || !root) return undefined;
  await root.listing;
  if (root.item.error) throw new UserError(String(root.item.error));
  return { project: root.project, label: item.label, names: tree.scenariosUnder(item).map(([name]) => name) };
}

async function pickProject(tree: Tree): Promise<vscode.TestItem | undefined> {
  await tree.refresh([]);
  const choices = tree.all.map(({ item }) => ({ label: item.label, item }));
  if (!choices.length) throw new UserError('This workspace has no agentdiff.toml. Make one with "agentdiff init".');
  return (choices.length === 1 ? choices[0] : await vscode.window.showQuickPick(choices, { title: "Project" }))?.item;
}

export function showReport({ project, label, names }: Target): void {
  showPage(diffPage(label, project.lastCheck(names)));
}

export async function showFlameGraph({ project, label, names }: Target): Promise<void> {
  const routes = await withCancelButton("Reading the runs", (signal) => project.routes(names, { signal }));
  showPage(flamePage(label, routes));
}

export async function approve({ project, names }: Target): Promise<void> {
  const report = project.lastCheck(names);
  const live = approvableScenarios(report);
  const detail = live.map((one) => escapeLabel(`${showName(one.name)}: ${briefLine(one)}`)).join("\n");
  const question = `Accept the new runs of ${counted(live.length, "scenario")} as the baseline?`;
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Approve"))) return;
  const stderr = await project.approve(report);
  vscode.window.showInformationMessage(stderr.map(escapeLabel).join(" "));
}
