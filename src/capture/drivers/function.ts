import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { amountOf, objectOf, textOf } from "../../adapters/fields.js";
import { UserError } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { packageFile } from "../../project/store/package.js";
import { commandDriver } from "./command.js";
import type { Driver, DriverOptions, Returned } from "./driver.js";
import { pythonProgram } from "./python.js";

const FUNCTION = /^(.+):([\p{L}_$][\p{L}\p{N}_$.]*)$/u;
const JAVASCRIPT = /\.[cm]?[jt]sx?$/i;

export function isFunctionName(word: string): boolean {
  return FUNCTION.test(word);
}

/**
 * Calls a function, named as in `agent.py:run`, through one of the scripts in runners/. The script has a process of its
 * own, so that each run starts afresh and can be stopped.
 */
export function functionDriver(target: string, options: DriverOptions, python = pythonProgram()): Driver {
  return {
    async takeTurn(turn) {
      const resultFile = join(turn.scratchFolder, "result.json");
      const { ending } = await commandDriver(runnerCommand(target, resultFile, python), options).takeTurn(turn);
      return { ending, readReturned: () => readResult(target, resultFile) };
    },
  };
}

function runnerCommand(target: string, resultFile: string, python: string): CommandLine {
  const runners = packageFile("dist", "runners");
  const [, module, name] = FUNCTION.exec(target) ?? [];
  if (JAVASCRIPT.test(module ?? ""))
    return [process.execPath, join(runners, "run-function.js"), module!, name!, resultFile];
  return [python, join(runners, "run_function.py"), target, resultFile];
}

function readResult(target: string, resultFile: string): Returned {
  if (!existsSync(resultFile)) return {};
  const { result, unusable, duration_ms } = objectOf(parseJson(readFileSync(resultFile, "utf8")));
  if (unusable) throw new UserError(`${target}: ${textOf(unusable)}`);
  return { value: result ?? undefined, duration: amountOf(duration_ms, "duration_ms") };
}
