// The paid runs of a `record` or `check` that has not ended well, from which the same command goes on.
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
import { tracePieces, writeReadable } from "./baselines.js";
import { openStore } from "./recordings.js";

const KIND = "agentdiff_unfinished";

const progressSchema = z.object({
  /** A digest of all that the runs depend on, beside the project's files. */
  purpose: z.string(),
  code: codeSchema,
  /** A digest of the environment's variables. */
  variables: z.string(),
  started_at: z.number(),
  pid: z.int(),
  /** The runs are in the store. */
  runs: z.array(z.object({ id: z.string(), period: z.object({ start: z.number(), end: z.number() }) })),
  /** The runs of a control are in files beside this one. */
  control: z.object({ description: z.string(), runs: z.int() }).optional(),
});
const storedSchema = progressSchema.extend({ kind: z.literal(KIND), schema_version: z.literal(UNFINISHED_VERSION) });

export type Progress = z.infer<typeof progressSchema>;

/** The files of one command's work on one scenario. */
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

  /** Undefined if there is none. One that is damaged is as good as none, since its runs can be made again. */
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
    await writeReadable(this.pathOf(), [
      stringifyJson({ kind: KIND, schema_version: UNFINISHED_VERSION, ...progress }),
      "\n",
    ]);
  }

  async readControl(place: number): Promise<AgentTrace> {
    return readTrace((await loadDocument(this.pathOf(place))).data, () => {});
  }

  async writeControl(place: number, run: AgentTrace): Promise<void> {
    await writeReadable(this.pathOf(place), tracePieces(run));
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
