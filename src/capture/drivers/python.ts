// Holds what differs between operating systems when Python is run.
import type { Environment } from "../../core/environment.js";

/** On Windows, python3 is at most a stub that opens the Store, and no virtual environment has it. */
export function pythonProgram(platform: string = process.platform): string {
  return platform === "win32" ? "python" : "python3";
}

/** These are defaults, which the user's own variables override. */
export function pythonVariables(platform: string = process.platform): Environment {
  return {
    // Python orders a set of strings anew in each process, and prompts are often built from one.
    PYTHONHASHSEED: "0",
    // We read the agent's output as UTF-8, but on Windows Python writes to a pipe in the local code page.
    ...(platform === "win32" && { PYTHONIOENCODING: "utf-8" }),
  };
}
