import type { Field } from "../../adapters/fields.js";
import type { JsonObject } from "../../core/json.js";

/**
 * Collects the blocks of a streamed reply. Some servers leave the index out, or give every block the same one. So a
 * start always adds a block, and a piece with no index belongs to the latest.
 */
export class StreamedBlocks {
  readonly all: JsonObject[] = [];
  private readonly byIndex = new Map<Field, JsonObject>();

  start(index: Field, block: JsonObject): JsonObject {
    this.all.push(block);
    this.byIndex.set(index, block);
    return block;
  }

  at(index: Field): JsonObject | undefined {
    return typeof index === "number" ? (this.byIndex.get(index) ?? this.byIndex.get(undefined)) : this.all.at(-1);
  }
}
