// This module adds the run buttons to the Test Explorer.
import * as vscode from "vscode";
import { closingLines, spentLine } from "../../../../src/reporters/checked.js";
import type { Watch } from "../core/cli.js";
import { checkOutcomes, couldNotRun, type Outcome, runOutcomes } from "../core/outcomes.js";
import type { CheckMode, Project } from "../core/project.js";
import { inert, plainLines, problemLines } from "../core/text.js";
import { signalOf } from "./cancelling.js";
import type { Root, Tree } from "./tree.js";

type Work = (project: Project, names: string[], watch: Required<Watch>) => Promise<Map<string, Outcome>>;

const checking =
  (mode: CheckMode): Work =>
  async (project, names, watch) => {
    const report = await project.check(names, mode, watch);
    for (const line of [report.summary, ...report.notes, ...closingLines(report)]) watch.tell(line);
    return checkOutcomes(report, names);
  };

const measuring: Work = async (project, names, watch) => {
  const results = await project.run(names, watch);
  for (const line of [results.summary, spentLine(results.spent)]) watch.tell(line);
  return runOutcomes(results, names);
};

/** The first profile is the default. */
const PROFILES: [string, Work][] = [
  ["Check", checking("replay first")],
  ["Check offline", checking("offline")],
  ["Check live", checking("live")],
  ["Run for pass rates", measuring],
];

export function addRunProfiles(tree: Tree): void {
  for (const [i, [label, work]] of PROFILES.entries()) {
    const handle = async (request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> => {
      const run = tree.controller.createTestRun(request, label);
      const signal = AbortSignal.any([signalOf(token), signalOf(run.token)]);
      try {
        for (const root of tree.all) if (!signal.aborted) await runIn(root, { tree, request, run, work, signal });
      } finally {
        run.end();
      }
    };
    tree.controller.createRunProfile(label, vscode.TestRunProfileKind.Run, handle, i === 0);
  }
}

interface Job {
  tree: Tree;
  request: vscode.TestRunRequest;
  run: vscode.TestRun;
  work: Work;
  signal: AbortSignal;
}

async function runIn(root: Root, { tree, request, run, work, signal }: Job): Promise<void> {
  const { include = [root.item], exclude = [] } = request;
  const wanted = include.filter((item) => tree.rootOf(item) === root && !exclude.includes(item));
  if (!wanted.length) return;
  // The editor saves files just before a run, and the watcher has not seen those changes yet.
  await tree.list(root);
  if (root.item.error) return show(run, root.item, couldNotRun([String(root.item.error)]));
  const listed = new Set(root.project.scenarios.map(({ name }) => name));
  const chosen = wanted.flatMap((item) => tree.scenariosUnder(item, exclude));
  const items = new Map(chosen.filter(([name]) => listed.has(name)));
  if (!items.size) return;
  for (const item of items.values()) {
    item.description = "";
    run.started(item);
  }
  const tell = (line: string): void => run.appendOutput(`${plainLines([line])}\r\n`);
  try {
    for (const [name, outcome] of await work(root.project, [...items.keys()], { signal, tell })) {
      items.get(name)!.description = inert(outcome.note);
      show(run, items.get(name)!, outcome);
    }
  } catch (error) {
    for (const item of items.values()) {
      if (signal.aborted) run.skipped(item);
      else show(run, item, couldNotRun(problemLines(error)));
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
