// What differs between systems in running Python.
import type { Environment } from "../../core/redaction/redactor.js";

/** On Windows, python3 is at most a stub that opens the Store, and no virtual environment has it. */
export function pythonProgram(platform: string = process.platform): string {
  return platform === "win32" ? "python" : "python3";
}

/** The user's own values go over these. */
export function pythonVariables(platform: string = process.platform): Environment {
  return {
    // Python orders a set of strings anew in each process, and prompts are often built from one.
    PYTHONHASHSEED: "0",
    // We read its output as UTF-8, and on Windows it writes to a pipe in the local code page.
    ...(platform === "win32" && { PYTHONIOENCODING: "utf-8" }),
  };
}
