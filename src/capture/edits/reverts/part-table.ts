import { intern } from "../../../core/collections.js";
import { sortedJson } from "../../../core/json.js";
import type { Cause } from "../../../core/schemas/replay-report.js";

/** Gives a value in which the kept parts of a change are as they are today, and all others as they were recorded. */
export type Mix<T> = (kept: ReadonlySet<number>) => T;

/** Numbers the parts of a change. The same edit in two places, such as one line in two agents' prompts, is one part. */
export class PartTable {
  readonly causes: Cause[] = [];
  /** This lists the id of each part that has been asked for, with repeats. */
  readonly asked: number[] = [];
  private readonly ids = new Map<string, number>();

  idOf(cause: Cause): number {
    const id = intern(this.ids, sortedJson([cause.subject, cause.old_value ?? null, cause.new_value ?? null]));
    this.causes[id] = cause;
    this.asked.push(id);
    return id;
  }
}
