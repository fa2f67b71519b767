import type { Environment } from "../../core/environment.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { startChild } from "../process/child.js";
import type { Driver, DriverOptions, Task } from "./driver.js";
import { pythonVariables } from "./python.js";

/** Runs a command once for each run. It gets an input in a variable, and the turns of a conversation on stdin. */
export function commandDriver(command: CommandLine, options: DriverOptions): Driver {
  return {
    async run(task) {
      const lines = task.conversation?.sayAllAtOnce().map((text) => `${text.replace(/\s*[\r\n]\s*/g, " ")}\n`);
      const env = variablesFor(task, options);
      const child = await startChild(command, { cwd: options.cwd, env, stop: task.stop, hasInput: Boolean(lines) });
      child.process.stdin?.end(lines!.join(""));
      return { ending: await child.ended, readReturned: () => ({}) };
    },
  };
}

export function variablesFor({ recording, input = "", traceFile }: Task, { env }: DriverOptions): Environment {
  return {
    ...pythonVariables(),
    ...env,
    AGENTDIFF_RUN_ID: recording.id,
    AGENTDIFF_INPUT: input,
    AGENTDIFF_TRACE_FILE: traceFile,
  };
}
