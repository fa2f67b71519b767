import type { CommandLine } from "../../core/schemas/cassette.js";
import { runChild } from "../process/child.js";
import type { Driver, DriverOptions } from "./driver.js";
import { pythonVariables } from "./python.js";

/** Runs a command once for each turn, and passes the input in a variable. */
export function commandDriver(command: CommandLine, options: DriverOptions): Driver {
  return {
    async takeTurn({ runId, input = "", traceFile, stop }) {
      const env = {
        ...pythonVariables(),
        ...options.env,
        AGENTDIFF_RUN_ID: runId,
        AGENTDIFF_INPUT: input,
        AGENTDIFF_TRACE_FILE: traceFile,
      };
      return { ending: await runChild(command, { cwd: options.cwd, env, stop }), readReturned: () => ({}) };
    },
  };
}
