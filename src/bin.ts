import { EXIT, tell } from "./cli/io.js";
import { main, reportBug } from "./cli/main.js";
import { outputStreams } from "./cli/streams.js";
import * as extras from "./extras/index.js";

function interrupts(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort(name));
  return controller.signal;
}

const io = {
  args: process.argv.slice(2),
  stdin: () => process.stdin,
  ...outputStreams(),
  env: process.env,
  interrupts,
};
let outcome: number | undefined;
// If the work stalls with nothing left to wait for, or a plug-in ends the process, the code could be 0, which is a pass.
process.on("exit", () => {
  if (outcome === undefined)
    tell(io, "error: agentdiff ended before its work was done. If no plug-in or pack exited or stalled, it is a bug.");
  process.exitCode = outcome ?? EXIT.bug;
});
// For a stray exception Node would exit with 1, which is a regression.
process.on("uncaughtException", (error) => {
  outcome = reportBug(io, error);
  process.exit();
});
// What a plug-in logs must stay out of the report.
for (const method of ["log", "info", "debug"] as const) console[method] = console.error;
// A limit on a file's size is then an error, as a full disk is.
process.on("SIGXFSZ", () => {});
main(io, Object.values(extras)).then((code) => {
  outcome = code;
  process.exitCode = code;
});
