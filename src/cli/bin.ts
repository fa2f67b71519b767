import { EXIT } from "./io.js";
import { main, reportBug } from "./main.js";
import { outputStreams } from "./streams.js";

function interrupts(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort(name));
  return controller.signal;
}

// If the work stalls with nothing left to wait for, Node would exit with 0, which is a pass.
process.exitCode = EXIT.bug;
const io = {
  args: process.argv.slice(2),
  stdin: () => process.stdin,
  ...outputStreams(),
  env: process.env,
  interrupts,
};
// For a stray exception it would exit with 1, which is a regression.
process.on("uncaughtException", (error) => process.exit(reportBug(io, error)));
// A limit on a file's size is then an error, as a full disk is.
process.on("SIGXFSZ", () => {});
main(io).then((code) => {
  process.exitCode = code;
});
