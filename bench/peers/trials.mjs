// Reads a folder of repeated trials. docs/side-by-side.md describes it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

/** Three for a baseline, and one to judge. */
const MIN_RUNS = 4;

export class UsageError extends Error {}

function parse(text, place) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${place} is not JSON: ${error.message}`);
  }
}

/** One agent's runs, by task. */
function readAgent(file) {
  const tasks = new Map();
  for (const [i, line] of readFileSync(file, "utf8").split("\n").entries()) {
    if (!line.trim()) continue;
    const run = parse(line, `${file}:${i + 1}`);
    if (run?.task == null || !Array.isArray(run.calls) || !run.calls.every((call) => typeof call?.name === "string")) {
      throw new UsageError(`${file}:${i + 1} needs a "task", and a list of "calls" that each have a "name".`);
    }
    if (!tasks.has(run.task)) tasks.set(run.task, []);
    tasks
      .get(run.task)
      .push({ ...run, calls: run.calls.map((call) => ({ result: "", ...call, args: call.args ?? {} })) });
  }
  return new Map([...tasks].filter(([, runs]) => runs.length >= MIN_RUNS));
}

/** For each pair in changes.json, the runs before and after of every task that both agents ran. */
function readChanges(file, agents) {
  if (!existsSync(file)) return [];
  const pairs = parse(readFileSync(file, "utf8"), file);
  if (!Array.isArray(pairs) || pairs.some((pair) => !Array.isArray(pair) || pair.length !== 2)) {
    throw new UsageError(`${file} must be a list of pairs, such as [["SET/before", "SET/after"]].`);
  }
  return pairs.map((pair) => {
    const [before, after] = pair.map((name) => agents.get(name) ?? new Map());
    const tasks = [...before].filter(([task]) => after.has(task)).map(([task, runs]) => [runs, after.get(task)]);
    if (!tasks.length) throw new UsageError(`${file}: ${pair.join(" and ")} share no task with ${MIN_RUNS} runs.`);
    return { name: pair.join(" to "), tasks };
  });
}

/** `sets` holds each data set's agents, an agent being a list of tasks and a task a list of runs. */
export function readTrials(folder) {
  const entries = (path) => {
    try {
      return readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      throw new UsageError(`Cannot read the folder ${path} (${error.code}).`);
    }
  };
  const byName = new Map();
  const sets = [];
  for (const { name } of entries(folder).filter((entry) => entry.isDirectory())) {
    const agents = [];
    for (const file of entries(join(folder, name)).filter((entry) => entry.name.endsWith(".jsonl"))) {
      const tasks = readAgent(join(folder, name, file.name));
      byName.set(`${name}/${basename(file.name, ".jsonl")}`, tasks);
      if (tasks.size) agents.push([...tasks.values()]);
    }
    if (agents.length) sets.push({ name, agents });
  }
  if (!sets.length) throw new UsageError(`${folder} has no SET/AGENT.jsonl with ${MIN_RUNS} runs of one task.`);
  return { sets, changes: readChanges(join(folder, "changes.json"), byName) };
}
