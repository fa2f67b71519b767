#!/usr/bin/env node
import { main } from "./main.js";

// A reader that has seen enough, such as `head`, closes the pipe. That does not change the verdict.
process.stdout.on("error", () => {});

function interrupts(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort(name));
  return controller.signal;
}

const { argv, stdout, stderr, env } = process;
process.exitCode = await main({ args: argv.slice(2), stdin: () => process.stdin, stdout, stderr, env, interrupts });
