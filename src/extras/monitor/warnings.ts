import { showNumber } from "../../core/display.js";

const SHOWN_IN_FULL = 5;

/**
 * Limits warnings that could come at every line. For each topic it shows the first few, then the 10th, the 100th and so
 * on.
 */
export class Warnings {
  private readonly counts = new Map<string, number>();

  constructor(readonly tell: (line: string) => void) {}

  warn(topic: string, message: string, shownInFull = SHOWN_IN_FULL): void {
    const count = (this.counts.get(topic) ?? 0) + 1;
    this.counts.set(topic, count);
    if (count <= shownInFull) this.tell(`warning: ${message}`);
    else if (/^10+$/.test(String(count))) this.tell(`warning: ${message} (${showNumber(count)} like it so far)`);
  }
}
