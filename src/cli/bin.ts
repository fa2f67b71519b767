import { EXIT } from "./io.js";
import { main } from "./main.js";

// A reader that has seen enough, such as `head`, closes the pipe. That does not change the verdict.
process.stdout.on("error", () => {});

function interrupts(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort(name));
  return controller.signal;
}

// If the work stalls with nothing left to wait for, Node would exit with 0, which is a pass.
process.exitCode = EXIT.bug;
const { argv, stdout, stderr, env } = process;
main({ args: argv.slice(2), stdin: () => process.stdin, stdout, stderr, env, interrupts }).then((code) => {
  process.exitCode = code;
});
