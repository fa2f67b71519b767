// A workspace tells a command where its config, store and inputs are, and carries its messages to the user.

import { dirname, join } from "node:path";
import type { Adapter } from "../adapters/adapter.js";
import { loadFile, loadStream, type RunFile } from "../adapters/load.js";
import { redactAndPrice } from "../adapters/redact-and-price.js";
import type { ReadOptions } from "../adapters/registry.js";
import { showName } from "../core/display.js";
import type { Environment } from "../core/environment.js";
import { UserError } from "../core/errors.js";
import { envFilesFor } from "../core/redaction/env-files.js";
import type { Settings } from "../core/schemas/settings.js";
import { configPath } from "./config/find.js";
import { hasUnreadDataSet } from "./config/rows.js";
import type { Packs } from "./packs.js";
import { withConflictAdvice } from "./store/conflicts.js";
import { kindOf } from "./store/folders.js";
import { findRun, isRunReference } from "./store/runs.js";

/** What the user chose with --config, --store and --adapter. */
export interface WorkspaceOptions {
  config?: string;
  store?: string;
  adapter?: string;
}

/** The process around a command. It is passed in, so that nothing below `cli` knows of flags or streams. */
export interface Host {
  env: Environment;
  stdin(): AsyncIterable<Buffer>;
  /** From this call on, Ctrl-C and similar signals abort the returned signal, and do not end the program. */
  interrupts(): AbortSignal;
  /** The host does this work as the command ends, however it ends. */
  atEnd(work: () => Promise<void>): void;
  /** Shows the user one line of progress or advice. */
  tell(line: string): void;
  /** The words that start agentdiff, as in "npx agentdiff", for advice that names a command. */
  launcher: string;
  loadPacks?(): Promise<Packs>;
}

export class Workspace {
  /** The named config, or else the nearest one. */
  readonly configFile: string | undefined;
  /** The config's folder, or else the current one. */
  readonly root: string;
  readonly store: string;
  readonly env: Environment;

  constructor(
    readonly options: WorkspaceOptions,
    readonly host: Host,
  ) {
    this.configFile = configPath(options.config);
    this.root = dirname(this.configFile ?? ".");
    this.store = options.store ?? (host.env.AGENTDIFF_STORE || join(this.root, ".agentdiff"));
    this.env = host.env;
  }

  readonly tell = (line: string): void => this.host.tell(line);

  readonly warn = (message: string): void => this.tell(`warning: ${message}`);

  /** Reports the error of one scenario, where the command goes on with the others. */
  readonly tellError = (scenario: string, { message, details }: UserError): void => {
    for (const line of [`error: ${showName(scenario)}: ${message}`, ...details]) this.tell(line);
  };

  readonly loadPacks = async (): Promise<Packs> => {
    if (!this.host.loadPacks) throw new UserError("This build of agentdiff has no packs.");
    return this.host.loadPacks();
  };

  /** Reads a config with the rows of its data sets. A copy of a config with no data file beside it uses the project's. */
  async loadSettings(file = this.configFile): Promise<Settings> {
    if (file === undefined) return {};
    const settings = (await import("./config/load.js")).readConfig(file, this.warn);
    if (!hasUnreadDataSet(settings)) return settings;
    const { dataFilesIn, withRows } = await import("./config/data-sets/expand.js");
    return withRows(settings, dataFilesIn([dirname(file), this.root], this.warn));
  }

  /** Resolves a run's id, or "latest", to its file in the store. Any other source is a path already. */
  pathOf(source: string): string {
    return isRunReference(source) ? findRun(this.store, source) : source;
  }

  /** Loads the adapters of plug-ins and packs, each with the module or package that brings it. */
  async loadPlugins(settings: Settings): Promise<[Adapter, source: string][]> {
    const { adapter: { plugins = [] } = {}, packs } = settings;
    if (!plugins.length && !packs) return [];
    const { importAdapter, importAdapters } = await import("../adapters/plugins.js");
    const own = await importAdapters(plugins, this.configFile!);
    const all = own.map((adapter, i): [Adapter, string] => [adapter, plugins[i]!]);
    for (const { file, source } of packs ? (await this.loadPacks()).adapterFiles(this.root, settings) : [])
      all.push([await importAdapter(file), source]);
    return all;
  }

  async readOptions(settings: Settings): Promise<ReadOptions> {
    return {
      adapter: this.options.adapter ?? settings.adapter?.name,
      adapters: (await this.loadPlugins(settings)).map(([adapter]) => adapter),
      onWarning: this.warn,
    };
  }

  /** Reads the runs of a file, of a stored run, or of stdin if `source` is "-". They come redacted and priced. */
  async loadRuns(source: string, settings: Settings): Promise<RunFile> {
    const options = await this.readOptions(settings);
    const file = await (source === "-"
      ? loadStream("stdin", this.host.stdin(), options)
      : loadFile(this.pathOf(source), options).catch((error) => {
          throw withConflictAdvice(error, source);
        }));
    const environments = [this.env, ...envFilesFor(this.root)];
    if (!file.scenarios) return { ...file, runs: redactAndPrice(file.runs, settings, ...environments) };
    const scenarios = new Map(
      [...file.scenarios].map(([name, runs]) => [name, redactAndPrice(runs, settings, ...environments)]),
    );
    return { ...file, runs: [...scenarios.values()].flat(), scenarios };
  }
}

/** Tells whether a baseline can be written to a source. Stdin, a stored run, a pipe and a device cannot take one. */
export function isUpdatable(source: string): boolean {
  return source !== "-" && !isRunReference(source) && kindOf(source) !== "other";
}
