import { CommanderError } from "commander";
import { Interruption, UserError } from "../core/errors.js";
import type { ErrorReport } from "../core/schemas/report.js";
import { REPORT_VERSION } from "../core/versions.js";
import { printable } from "../reporters/safe-text.js";
import { withoutAliases } from "./aliases.js";
import type { Extra } from "./declarations/declare.js";
import { EXIT, type Io, tell } from "./io.js";
import { buildProgram } from "./program.js";

/** Runs the command line, and returns its exit code. */
export async function main(outside: Io, extras: readonly Extra[]): Promise<number> {
  const endings: NonNullable<Io["endings"]> = [];
  const io = { ...outside, endings, loadPacks: extras.find(({ loadPacks }) => loadPacks)?.loadPacks };
  let exitCode: number = EXIT.pass;
  const program = buildProgram(io, extras, (code) => {
    exitCode = code;
  });

  try {
    await program.parseAsync(withoutAliases(io.args, program), { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError)
      return error.exitCode === 0 ? EXIT.pass : couldNotRun(io, error.message.replace(/^error: /, ""));
    if (error instanceof Interruption) {
      tell(io, "Stopped. The runs that had ended are in the store, and no file is left half written.");
      return 128 + process.getBuiltinModule("node:os").constants.signals[error.message as NodeJS.Signals];
    }
    if (!(error instanceof UserError)) return reportBug(io, error);
    for (const line of [`error: ${error.message}`, ...error.details]) tell(io, line);
    return couldNotRun(io, error.message);
  } finally {
    for (const work of endings) await work();
  }
}

export function reportBug(io: Io, error: unknown): number {
  tell(io, "error: this is a bug in agentdiff. Please report it with the lines below.");
  for (const line of String((error as Error | undefined)?.stack ?? error).split("\n")) tell(io, line);
  return EXIT.bug;
}

/** Prints the error as JSON if stdout was to get JSON. It reads the raw words, since the flags may not have parsed. */
function couldNotRun(io: Io, message: string): number {
  const line = ` ${io.args.join(" ")} `.replace(/ -- .*/s, " ");
  if (!/ (?:--json|--format[ =]json) /i.test(line) || / (?:-o|--out|--output|--output-file)[ =]/.test(line))
    return EXIT.couldNotRun;
  const report: ErrorReport = {
    kind: "agentdiff_error",
    schema_version: REPORT_VERSION,
    status: "error",
    passed: false,
    summary: message,
  };
  io.stdout.write(`${printable(JSON.stringify(report))}\n`);
  return EXIT.couldNotRun;
}
