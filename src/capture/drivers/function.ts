import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { amountOf, objectOf, textOf } from "../../adapters/fields.js";
import { UserError } from "../../core/errors.js";
import { type Json, parseJson } from "../../core/json.js";
import type { Agent, CommandLine } from "../../core/schemas/cassette.js";
import { packageFile } from "../../project/store/package.js";
import { pythonProgram } from "./python.js";

const FUNCTION = /^(.+):([\p{L}_$][\p{L}\p{N}_$.]*)$/u;
const JAVASCRIPT = /\.[cm]?[jt]sx?$/i;

export function isFunctionName(word: string): boolean {
  return FUNCTION.test(word);
}

/** A function runs in a process of its own too, so that each run starts afresh and can be stopped. */
export function commandOf(agent: Agent, resultFile: string, python: string | undefined): CommandLine {
  if ("command" in agent) return agent.command;
  const runners = packageFile("dist", "runners");
  const [, module, name] = FUNCTION.exec(agent.function) ?? [];
  if (JAVASCRIPT.test(module ?? ""))
    return [process.execPath, join(runners, "run-function.js"), module!, name!, resultFile];
  return [python ?? pythonProgram(), join(runners, "run_function.py"), agent.function, resultFile];
}

export interface Returned {
  value?: Json;
  /** Of the call alone, without the start of its process. */
  duration?: number;
}

export function returnedBy(agent: Agent, resultFile: string): Returned {
  if ("command" in agent || !existsSync(resultFile)) return {};
  const { result, unusable, duration_ms } = objectOf(parseJson(readFileSync(resultFile, "utf8")));
  if (unusable) throw new UserError(`${agent.function}: ${textOf(unusable)}`);
  return { value: result ?? undefined, duration: amountOf(duration_ms, "duration_ms") };
}
