import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { amountOf, objectOf, textOf } from "../../adapters/fields.js";
import { UserError } from "../../core/errors.js";
import { parseJson, stringifyJson } from "../../core/json.js";
import { packageFile } from "../../project/store/package.js";
import type { Conversation } from "../conversation/conversation.js";
import { History } from "../conversation/history.js";
import { startChild } from "../process/child.js";
import { isModelCall } from "../protocols/other-calls.js";
import { commandDriver, variablesFor } from "./command.js";
import type { Driver, DriverOptions, Outcome, Returned, Task } from "./driver.js";
import { pythonProgram } from "./python.js";

const FUNCTION = /^(.+):([\p{L}_$][\p{L}\p{N}_$.]*)$/u;
const JAVASCRIPT = /\.[cm]?[jt]sx?$/i;

/** This says which function to call, how its runner is started, and where that writes each result. */
interface Call {
  target: string;
  command: string[];
  resultFile: string;
}

export function isFunctionName(word: string): boolean {
  return FUNCTION.test(word);
}

/**
 * Calls a function, named as in `agent.py:run`, through one of the scripts in runners/. The script has a process of its
 * own, so that each run starts afresh and can be stopped.
 */
export function functionDriver(target: string, options: DriverOptions, python = pythonProgram()): Driver {
  return {
    async run(task) {
      const resultFile = join(task.scratchFolder, "result.json");
      const call = { target, resultFile, command: runnerCommand(target, resultFile, python) };
      if (task.conversation) return converse(call, task.conversation, task, options);
      const { ending } = await commandDriver(call.command, options).run(task);
      return { ending, readReturned: () => readResult(call) };
    },
  };
}

/**
 * All turns are calls in one process, so that the agent can keep its state in memory. The runner gets each history as a
 * line on stdin, and prints a marker once it has written that turn's result.
 */
async function converse(call: Call, conversation: Conversation, task: Task, options: DriverOptions): Promise<Outcome> {
  const marker = `agentdiff: end of turn ${task.recording.id}`;
  const abandoned = new AbortController();
  const stop = AbortSignal.any([task.stop, abandoned.signal]);
  const child = await startChild([...call.command, marker], {
    cwd: options.cwd,
    env: variablesFor(task, options),
    stop,
    hasInput: true,
  });
  const output = createInterface({ input: child.process.stdout! });
  const lines = output[Symbol.asyncIterator]();
  const ended = child.ended.finally(() => output.close());
  const printedInTurn = async (): Promise<string | undefined> => {
    const printed: string[] = [];
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value === marker) return printed.join("\n").trim();
      printed.push(line.value);
    }
    return undefined;
  };

  const history = new History();
  let duration = 0;
  try {
    for await (const text of conversation.messages(stop, task.clock)) {
      child.process.stdin!.write(`${stringifyJson(history.withUserMessage(text))}\n`);
      const printed = await printedInTurn();
      if (printed === undefined) break;
      const returned = readResult(call);
      rmSync(call.resultFile);
      duration += returned.duration!;
      conversation.reply(history.addReply(returned.value ?? printed));
    }
  } catch (error) {
    abandoned.abort();
    await ended;
    throw error;
  }
  child.process.stdin!.end();
  const ending = await ended;
  const lastReply = conversation.turns.at(-1)?.reply;
  const isCutShort = !ending.failure && conversation.turns.length > 0 && lastReply === undefined;
  return {
    ending: { ...ending, stdout: "", ...(isCutShort && { failure: "exited before it had replied" }) },
    readReturned() {
      // If no model call was seen, the messages that the function returned are all that is known of its steps.
      const isSeen = task.recording.journal.exchanges.some(({ request }) => isModelCall(request));
      const value = isSeen || !history.hasOwnMessages ? lastReply : history.messages;
      return { value, duration: duration + (readResult(call).duration ?? 0) };
    },
  };
}

function runnerCommand(target: string, resultFile: string, python: string): string[] {
  const runners = packageFile("dist", "runners");
  const [, module, name] = FUNCTION.exec(target) ?? [];
  if (JAVASCRIPT.test(module ?? ""))
    return [process.execPath, join(runners, "run-function.js"), module!, name!, resultFile];
  return [python, join(runners, "run_function.py"), target, resultFile];
}

function readResult({ target, resultFile }: Call): Returned {
  if (!existsSync(resultFile)) return {};
  const { result, unusable, duration_ms } = objectOf(parseJson(readFileSync(resultFile, "utf8")));
  if (unusable) throw new UserError(`${target}: ${textOf(unusable)}`);
  return { value: result ?? undefined, duration: amountOf(duration_ms, "duration_ms") };
}
