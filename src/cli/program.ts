import { Command } from "commander";
import { PACKAGE_VERSION } from "../core/versions.js";
import { setExtraAliases } from "./aliases.js";
import { declareAdd } from "./declarations/add.js";
import { declareAgentCommands } from "./declarations/agent.js";
import { declareGitHubCommands, declareInit } from "./declarations/ci.js";
import { declareCompletion } from "./declarations/completion.js";
import type { Extra } from "./declarations/declare.js";
import { declareGateCommands } from "./declarations/gate.js";
import { declareMcp } from "./declarations/mcp.js";
import { declareReadingCommands } from "./declarations/reading.js";
import { declareScenarios } from "./declarations/scenarios.js";
import { declareUpkeepCommands } from "./declarations/upkeep.js";
import { groupCommands } from "./help.js";
import { type Io, tell } from "./io.js";

const DECLARATIONS = [
  declareInit,
  declareAgentCommands,
  declareGateCommands,
  declareReadingCommands,
  declareScenarios,
  declareAdd,
  declareUpkeepCommands,
  declareGitHubCommands,
  declareCompletion,
  declareMcp,
];

/** Declares the commands. Each one's code is loaded only when it runs, and its exit code goes to `finish`. */
export function buildProgram(io: Io, extras: readonly Extra[], finish: (exitCode: number) => void): Command {
  const program = new Command("agentdiff")
    .description("A regression gate for AI agents.")
    .version(PACKAGE_VERSION)
    .exitOverride()
    .showHelpAfterError("Add --help to see the usage.")
    .configureOutput({
      writeOut: (text) => io.stdout.write(text),
      writeErr: (text) => io.stderr.write(text),
      outputError(text) {
        for (const line of text.trimEnd().split("\n")) tell(io, line);
      },
    })
    .addHelpText("after", "\nExit codes: 0 pass, 1 regression, 2 could not run, 3 a bug in agentdiff.");
  for (const declare of [...DECLARATIONS, ...extras.map(({ declare }) => declare)]) declare(program, io, finish);
  groupCommands(program);
  setExtraAliases(
    program,
    extras.flatMap(({ aliases = [] }) => aliases),
  );
  return program;
}
