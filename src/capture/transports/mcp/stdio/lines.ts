import { MAX_BODY_BYTES } from "../../../../core/limits.js";
import { tooLarge } from "../../loopback.js";

const NEWLINE = 10;
/**
 * The first line that the recorder sends to a server ends with this white space, which JSON allows. A relay further on
 * knows by it that the session is being recorded already.
 */
const RECORDED_MARK = " \t \t";

/** Splits bytes into lines, each with its line end. */
export class Lines {
  private pieces: Buffer[] = [];
  private size = 0;

  add(chunk: Buffer): Buffer[] {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.pieces.push(chunk.subarray(start, end + 1));
      lines.push(...this.rest());
      start = end + 1;
    }
    if (start < chunk.length) this.pieces.push(chunk.subarray(start));
    this.size += chunk.length - start;
    if (this.size > MAX_BODY_BYTES) throw tooLarge("An MCP message");
    return lines;
  }

  /** Returns the line that has no end yet, if there is one. */
  rest(): Buffer[] {
    this.size = 0;
    return this.pieces.length ? [Buffer.concat(this.pieces.splice(0))] : [];
  }
}

export function markedAsRecorded(line: Buffer): Buffer {
  return Buffer.from(line.toString("latin1").replace(/\r?\n?$/, `${RECORDED_MARK}$&`), "latin1");
}

export function isMarkedAsRecorded(line: Buffer): boolean {
  return line.subarray(-RECORDED_MARK.length - 2).includes(RECORDED_MARK);
}
