import { type Command, InvalidArgumentError, Option } from "commander";
import { UserError } from "../core/errors.js";
import { MAX_TIMEOUT_SECONDS } from "../core/limits.js";
import type { SourceOptions } from "../project/sources.js";
import { parseFormat } from "../reporters/formats.js";

/** Gives a parser for a flag that takes a number from `least` to `most`. */
export function numberFlag(least: number, most = Number.POSITIVE_INFINITY): (text: string) => number {
  return (text) => {
    const value = text.trim() ? Number(text) : Number.NaN;
    if (Number.isFinite(value) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(
      Number.isFinite(most) ? `Give a number from ${least} to ${most}.` : `Give a number of ${least} or more.`,
    );
  };
}

export function countFlag(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number of ${least} or more.`);
  };
}

/** Parses a flag that may be repeated, or given a list with commas. */
export function listFlag(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((word) => word.trim())];
}

export interface StoreFlags {
  store?: string;
  db?: string;
  config?: string;
}

export function addStoreFlags(command: Command): Command {
  return command
    .option("--config <file>", "settings (default: the nearest agentdiff.toml)")
    .option("--store <folder>", "where runs are kept (default: AGENTDIFF_STORE, else .agentdiff)")
    .addOption(new Option("--db <folder>").hideHelp());
}

export interface InputFlags extends StoreFlags {
  adapter?: string;
}

export function addInputFlags(command: Command): Command {
  return addStoreFlags(
    command.option("--adapter <name>", 'the trace format (default: auto; see "agentdiff adapters")'),
  );
}

export type SourceFlags = InputFlags & SourceOptions;

export interface AgentFlags extends InputFlags {
  input?: string;
  name?: string;
  timeout?: number;
}

export function addTimeoutFlag(command: Command): Command {
  return command.option("--timeout <seconds>", "for each run (default: 600)", numberFlag(0.001, MAX_TIMEOUT_SECONDS));
}

export function addAgentFlags(command: Command): Command {
  return addInputFlags(addTimeoutFlag(command.option("-i, --input <text>", "the agent's task: text, JSON or @FILE")));
}

export interface SuiteFlags {
  tag?: string[];
  pack?: string;
  concurrency?: number;
  budget?: number;
  runs?: number;
  trials?: number;
}

export function addSuiteFlags(command: Command): Command {
  return command
    .option("--tag <tag>", "only the scenarios with this tag; may be repeated", listFlag)
    .option("--pack <name>", "the scenarios of this pack, in place of the project's own")
    .option("--concurrency <count>", "how many agents run at once (default: 1)", countFlag(1))
    .option("--budget <usd>", "start no live run that would go over this", numberFlag(0));
}

export function addRunsFlag(command: Command, description: string): Command {
  return command
    .option("-n, --runs <count>", description, countFlag(1))
    .addOption(new Option("--trials <count>").argParser(countFlag(1)).hideHelp());
}

export function runsOf({ runs, trials }: SuiteFlags): number | undefined {
  return runs ?? trials;
}

export interface OutputFlags {
  format?: string;
  json?: boolean;
  out?: string;
  outputFile?: string;
  output?: string;
}

export function outOf({ out, outputFile, output }: OutputFlags): string | undefined {
  return out ?? outputFile ?? output;
}

export function addOutFlag(command: Command, description: string): Command {
  return command
    .option("-o, --out <file>", description)
    .addOption(new Option("--output-file <file>").hideHelp())
    .addOption(new Option("--output <file>").hideHelp());
}

export function addFormatFlag(command: Command, formats: string): Command {
  return command.option("--format <name>", formats).addOption(new Option("--json").hideHelp());
}

/** Reads --format for a command that has only a terminal and a JSON format. */
export function wantsJson(command: string, flags: OutputFlags): boolean {
  const format = parseFormat(flags.json ? "json" : (flags.format ?? "terminal"));
  if (format !== "json" && format !== "terminal")
    throw new UserError(`${command} has no ${format} format. Choose from: terminal, json.`);
  return format === "json";
}
