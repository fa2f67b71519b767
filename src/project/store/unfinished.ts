// Tracks the live runs that a `record` or `check` has made so far, so that the same command can resume after a failure
// or a kill.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { loadDocument } from "../../adapters/load.js";
import { digestOf } from "../../core/digest.js";
import { stringifyJson } from "../../core/json.js";
import { readTrace } from "../../core/read-trace.js";
import { codeSchema } from "../../core/schemas/check-record.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { UNFINISHED_VERSION } from "../../core/versions.js";
import { tracePieces, writeWithinSizeLimit } from "./baselines.js";
import { openStore } from "./recordings.js";

const KIND = "agentdiff_unfinished";

const progressSchema = z.object({
  /** A digest of everything that the runs depend on, other than the project's files. */
  purpose: z.string(),
  code: codeSchema,
  /** A digest of the environment's variables. */
  variables: z.string(),
  started_at: z.number(),
  pid: z.int(),
  /** The runs themselves are in the store, under these ids. */
  runs: z.array(z.object({ id: z.string(), period: z.object({ start: z.number(), end: z.number() }) })),
  /** The control's runs are in numbered files beside this one. */
  control: z.object({ description: z.string(), runs: z.int() }).optional(),
});
const storedSchema = progressSchema.extend({ kind: z.literal(KIND), schema_version: z.literal(UNFINISHED_VERSION) });

export type Progress = z.infer<typeof progressSchema>;

/** Holds one command's progress on one scenario, and the runs of its control. */
export class ProgressFile {
  private readonly folder: string;
  private readonly stem: string;

  constructor(
    private readonly store: string,
    command: string,
    scenario: string,
  ) {
    this.folder = join(store, "unfinished");
    this.stem = `${command}-${digestOf(scenario)}`;
  }

  /** Returns undefined if the file is missing or damaged. Damage is no error, since the runs can be made again. */
  async read(): Promise<Progress | undefined> {
    if (!existsSync(this.pathOf())) return undefined;
    return storedSchema.safeParse(
      await loadDocument(this.pathOf()).then(
        ({ data }) => data,
        () => undefined,
      ),
    ).data;
  }

  async write(progress: Progress): Promise<void> {
    await openStore(this.store);
    await writeWithinSizeLimit(this.pathOf(), [
      stringifyJson({ kind: KIND, schema_version: UNFINISHED_VERSION, ...progress }),
      "\n",
    ]);
  }

  async readControl(index: number): Promise<AgentTrace> {
    return readTrace((await loadDocument(this.pathOf(index))).data, () => {});
  }

  async writeControl(index: number, run: AgentTrace): Promise<void> {
    await writeWithinSizeLimit(this.pathOf(index), tracePieces(run));
  }

  remove(): void {
    rmSync(this.pathOf(), { force: true });
    const controls = existsSync(this.folder) ? readdirSync(this.folder) : [];
    for (const name of controls)
      if (name.startsWith(`${this.stem}.control-`)) rmSync(join(this.folder, name), { force: true });
  }

  private pathOf(control?: number): string {
    return join(this.folder, `${this.stem}${control === undefined ? "" : `.control-${control}`}.json`);
  }
}
