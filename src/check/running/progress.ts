// Says how far a command is. A small suite gets a line for each run, and a large one a count in their place.

import { ensure } from "../../core/collections.js";
import { counted, listed, showName, showNumber } from "../../core/display.js";

/** With more scenarios than this, their lines would push everything else off the screen. */
export const MAX_TOLD_SCENARIOS = 20;
/** Of a large suite's failed runs and missed replays, only the first few are told. The report has them all. */
const MAX_SETBACKS = 10;
/** A count is told after each tenth of the work, and whenever this long has passed, so that CI sees a sign of life. */
const STEPS = 10;
const MAX_SILENCE_MS = 15_000;

export class SuiteProgress {
  private isLarge = false;
  private stage: { what: string; total?: number; done: number } | undefined;
  private toldAt = 0;
  private setbacks = 0;
  private readonly repeats = new Map<string, string[]>();

  constructor(
    private readonly tell: (line: string) => void,
    private readonly now: () => number = Date.now,
  ) {}

  /** Call this first, with the number of scenarios that the command is about. */
  expect(scenarios: number): void {
    this.isLarge = scenarios > MAX_TOLD_SCENARIOS;
  }

  /** Starts a count, as in "412 of 1,000 scenarios recorded". A stage whose end is not known has no total. */
  begin(what: string, total?: number): void {
    [this.stage, this.toldAt] = [{ what, total, done: 0 }, this.now()];
    if (total) this.tellCount();
  }

  advance(count = 1): void {
    if (!this.stage) return;
    const { total = Number.POSITIVE_INFINITY } = this.stage;
    const stepOf = (done: number): number => Math.floor((STEPS * done) / total);
    const before = stepOf(this.stage.done);
    this.stage.done += count;
    if (stepOf(this.stage.done) > before) this.tellCount();
    else this.tellIfSilent();
  }

  /** Tells a line that only shows that the work goes on. */
  readonly routine = (line: string): void => {
    if (this.isLarge) this.tellIfSilent();
    else this.tell(line);
  };

  /** Tells of something that went otherwise than hoped, and that the command's result will show too. */
  setback(...lines: string[]): void {
    if (!this.isLarge || ++this.setbacks <= MAX_SETBACKS) for (const line of lines) this.tell(line);
    else if (this.setbacks === MAX_SETBACKS + 1) this.tell("Further lines like these are left out.");
    else this.tellIfSilent();
  }

  /** Whether a scenario's warning or error is to be told now. In a large suite, `end` names those that repeat one. */
  isNew(scenario: string, message: string): boolean {
    return !this.isLarge || ensure(this.repeats, message, (): string[] => []).push(scenario) === 1;
  }

  end(): void {
    for (const [message, [, ...names]] of this.repeats)
      if (names.length)
        this.tell(
          `The same in ${counted(names.length, "more scenario")} (${listed(names.map(showName), 3)}): ${message}`,
        );
    this.repeats.clear();
    this.stage = undefined;
  }

  private tellIfSilent(): void {
    if (this.now() - this.toldAt >= MAX_SILENCE_MS) this.tellCount();
  }

  private tellCount(): void {
    if (!this.isLarge || !this.stage) return;
    const { what, total, done } = this.stage;
    this.tell(`${showNumber(done)}${total === undefined ? "" : ` of ${showNumber(total)}`} ${what}`);
    this.toldAt = this.now();
  }
}
