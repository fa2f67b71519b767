// This module maintains the Test Explorer's items: projects, their YAML suites, and scenarios.
import { basename, dirname, sep } from "node:path";
import * as vscode from "vscode";
import { ensure, groupBy } from "../../../../src/core/collections.js";
import type { ListedScenario } from "../../../../src/core/schemas/scenario-list.js";
import { Project } from "../core/project.js";
import { errorLines, escapeLabel } from "../core/text.js";
import { signalOf } from "./cancelling.js";
import { setupFor } from "./settings.js";

const NOT_PROJECTS = "**/{node_modules,.venv,.git}/**";
const NO_BASELINE = "no baseline";

export interface Root {
  item: vscode.TestItem;
  project: Project;
  /** This is the newest listing. Each listing waits for the one before, so that an older result cannot replace it. */
  listing?: Promise<void>;
}

export class Tree {
  private readonly roots = new Map<string, Root>();
  private readonly names = new WeakMap<vscode.TestItem, string>();

  constructor(readonly controller: vscode.TestController) {}

  get all(): Root[] {
    return [...this.roots.values()];
  }

  /**
   * Searches for projects again, and lists the scenarios of each new project and of each that holds a `changed` file.
   * Without `changed`, it lists the scenarios of all.
   */
  async refresh(changed?: readonly string[]): Promise<void> {
    const folders = await projectFolders();
    for (const folder of this.roots.keys()) if (!folders.includes(folder)) this.roots.delete(folder);
    for (const folder of folders) ensure(this.roots, folder, () => this.newRoot(folder));
    this.controller.items.replace(this.all.map(({ item }) => item));
    for (const root of this.all) {
      const { folder, scenarios } = root.project;
      const concerns = (path: string): boolean =>
        path.startsWith(folder + sep) || scenarios.some(({ file }) => file === path);
      if (!root.listing || !changed || changed.some(concerns)) await this.list(root);
    }
  }

  list(root: Root): Promise<void> {
    const { item, project } = root;
    const list = async (): Promise<void> => {
      item.busy = true;
      try {
        this.fill(item, await project.list({ signal: signalOf() }));
        item.error = undefined;
      } catch (error) {
        item.children.replace([]);
        item.error = errorLines(error).map(escapeLabel).join(" ");
      }
      item.busy = false;
    };
    root.listing = root.listing?.then(list) ?? list();
    return root.listing;
  }

  rootOf(item: vscode.TestItem): Root | undefined {
    return item.parent ? this.rootOf(item.parent) : this.roots.get(item.id);
  }

  /** Returns the name and the item of each scenario at or under `item`. */
  scenariosUnder(item: vscode.TestItem, excluded: readonly vscode.TestItem[] = []): [string, vscode.TestItem][] {
    if (excluded.includes(item)) return [];
    const name = this.names.get(item);
    if (name !== undefined) return [[name, item]];
    return [...item.children].flatMap(([, child]) => this.scenariosUnder(child, excluded));
  }

  private newRoot(folder: string): Root {
    const uri = vscode.Uri.file(folder);
    const isTop = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath === folder;
    const label = isTop ? basename(folder) : vscode.workspace.asRelativePath(uri);
    const item = this.controller.createTestItem(folder, escapeLabel(label));
    return { item, project: new Project(folder, () => setupFor(uri)) };
  }

  private fill(root: vscode.TestItem, scenarios: readonly ListedScenario[]): void {
    const children = [...groupBy(scenarios, ({ suite, file }) => (suite === null ? null : file))].flatMap(
      ([file, group]) => {
        if (file === null) return group.map((scenario) => this.scenarioItem(root, scenario));
        const suite = this.child(root, ["suite", file], group[0]!.suite!, file);
        suite.children.replace(group.map((scenario) => this.scenarioItem(suite, scenario)));
        return suite;
      },
    );
    root.children.replace(children);
  }

  private scenarioItem(parent: vscode.TestItem, scenario: ListedScenario): vscode.TestItem {
    const { name, file, line, tags, has_baseline } = scenario;
    const item = this.child(parent, ["scenario", file, name], name, file);
    item.range = line === null ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
    item.tags = tags.map((tag) => new vscode.TestTag(escapeLabel(tag)));
    if (!has_baseline) item.description = NO_BASELINE;
    else if (item.description === NO_BASELINE) item.description = "";
    this.names.set(item, name);
    return item;
  }

  /** Reuses an existing item if there is one, so that it keeps its last result. */
  private child(parent: vscode.TestItem, key: string[], label: string, file: string): vscode.TestItem {
    const id = JSON.stringify(key);
    const item = parent.children.get(id) ?? this.controller.createTestItem(id, "", vscode.Uri.file(file));
    item.label = escapeLabel(label);
    return item;
  }
}

/** A project is a folder with a config, or a workspace folder that has only the files from `record -- COMMAND`. */
async function projectFolders(): Promise<string[]> {
  const configs = await vscode.workspace.findFiles("**/agentdiff.toml", NOT_PROJECTS);
  const folders = configs.map(({ fsPath }) => dirname(fsPath));
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    const cassettes = new vscode.RelativePattern(folder, "baselines/*.cassette.json");
    if ((await vscode.workspace.findFiles(cassettes, null, 1)).length) folders.push(folder.uri.fsPath);
  }
  return [...new Set(folders)].sort();
}
