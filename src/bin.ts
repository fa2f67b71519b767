// Runs the CLI in this process, and makes sure that the exit code is never a verdict by accident.
import { EXIT, tell } from "./cli/io.js";
import { main, reportBug } from "./cli/main.js";
import { outputStreams } from "./cli/streams.js";
import * as extras from "./extras/index.js";

/** Handles the signals that would end the process, so that a command can stop its agents first. */
function listenForInterrupts(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort(name));
  return controller.signal;
}

const io = {
  args: process.argv.slice(2),
  stdin: () => process.stdin,
  ...outputStreams(),
  env: process.env,
  interrupts: listenForInterrupts,
};
let exitCode: number | undefined;
// Node would exit with 0, which means a pass, if the work stalled with nothing to wait for or a plug-in called exit.
process.on("exit", () => {
  if (exitCode === undefined)
    tell(io, "error: agentdiff ended before its work was done. If no plug-in or pack exited or stalled, it is a bug.");
  process.exitCode = exitCode ?? EXIT.bug;
});
// After an uncaught exception Node would exit with 1, which means a regression.
process.on("uncaughtException", (error) => {
  exitCode = reportBug(io, error);
  process.exit();
});
// The report goes to stdout, so what a plug-in logs must go to stderr.
for (const method of ["log", "info", "debug"] as const) console[method] = console.error;
// With this signal ignored, a write past the limit on a file's size fails with an error, as on a full disk.
process.on("SIGXFSZ", () => {});
main(io, Object.values(extras)).then((code) => {
  exitCode = code;
  process.exitCode = code;
});
