// This module adds the run buttons to the Test Explorer.
import * as vscode from "vscode";
import { closingLines, spentLine } from "../../../../src/reporters/check-details.js";
import type { ExecuteOptions } from "../core/cli.js";
import { checkOutcomes, erroredOutcome, type Outcome, runOutcomes } from "../core/outcomes.js";
import type { CheckMode, Project } from "../core/project.js";
import { errorLines, escapeLabel, plainLines } from "../core/text.js";
import { signalOf } from "./cancelling.js";
import type { Root, Tree } from "./tree.js";

type ProfileAction = (
  project: Project,
  names: string[],
  options: Required<ExecuteOptions>,
) => Promise<Map<string, Outcome>>;

const checkAction =
  (mode: CheckMode): ProfileAction =>
  async (project, names, options) => {
    const report = await project.check(names, mode, options);
    for (const line of [report.summary, ...report.notes, ...closingLines(report)]) options.onLine(line);
    return checkOutcomes(report, names);
  };

const runAction: ProfileAction = async (project, names, options) => {
  const results = await project.run(names, options);
  for (const line of [results.summary, spentLine(results.spent)]) options.onLine(line);
  return runOutcomes(results, names);
};

/** The first profile is the default. */
const PROFILES: [string, ProfileAction][] = [
  ["Check", checkAction("replay first")],
  ["Check offline", checkAction("offline")],
  ["Check live", checkAction("live")],
  ["Run for pass rates", runAction],
];

export function addRunProfiles(tree: Tree): void {
  for (const [i, [label, action]] of PROFILES.entries()) {
    const handle = async (request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> => {
      const run = tree.controller.createTestRun(request, label);
      const signal = AbortSignal.any([signalOf(token), signalOf(run.token)]);
      try {
        for (const root of tree.all) if (!signal.aborted) await runIn(root, { tree, request, run, action, signal });
      } finally {
        run.end();
      }
    };
    tree.controller.createRunProfile(label, vscode.TestRunProfileKind.Run, handle, i === 0);
  }
}

interface RunContext {
  tree: Tree;
  request: vscode.TestRunRequest;
  run: vscode.TestRun;
  action: ProfileAction;
  signal: AbortSignal;
}

async function runIn(root: Root, { tree, request, run, action, signal }: RunContext): Promise<void> {
  const { include = [root.item], exclude = [] } = request;
  const wanted = include.filter((item) => tree.rootOf(item) === root && !exclude.includes(item));
  if (!wanted.length) return;
  // The editor saves files just before a run, and the watcher has not seen those changes yet.
  await tree.list(root);
  if (root.item.error) return show(run, root.item, erroredOutcome([String(root.item.error)]));
  const listed = new Set(root.project.scenarios.map(({ name }) => name));
  const chosen = wanted.flatMap((item) => tree.scenariosUnder(item, exclude));
  const items = new Map(chosen.filter(([name]) => listed.has(name)));
  if (!items.size) return;
  for (const item of items.values()) {
    item.description = "";
    run.started(item);
  }
  const onLine = (line: string): void => run.appendOutput(`${plainLines([line])}\r\n`);
  try {
    for (const [name, outcome] of await action(root.project, [...items.keys()], { signal, onLine })) {
      items.get(name)!.description = escapeLabel(outcome.note);
      show(run, items.get(name)!, outcome);
    }
  } catch (error) {
    for (const item of items.values()) {
      if (signal.aborted) run.skipped(item);
      else show(run, item, erroredOutcome(errorLines(error)));
    }
  }
}

function show(run: vscode.TestRun, item: vscode.TestItem, { state, lines }: Outcome): void {
  run.appendOutput(`\r\n${plainLines([`${item.label}:`, ...lines], "\r\n  ")}\r\n`, undefined, item);
  if (state === "passed" || state === "skipped") {
    run[state](item);
    return;
  }
  const message = new vscode.TestMessage(plainLines(lines));
  if (item.uri && item.range) message.location = new vscode.Location(item.uri, item.range);
  run[state](item, message);
}
