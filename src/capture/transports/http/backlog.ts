/** Work waits until the proxy has been quiet for this long, which it is whenever a real model is thinking. */
const QUIET_MS = 10;
/** Work that holds more bytes than this does not wait, so that memory stays bounded. */
const MAX_BYTES = 32_000_000;

/** Puts off the parsing of traffic, which would otherwise delay the agent's next request or its answer. */
export class Backlog {
  private readonly jobs: (() => void)[] = [];
  private bytes = 0;
  private readonly timer = setTimeout(() => this.doNext(), QUIET_MS).unref();

  constructor(private readonly onProblem: (error: unknown) => void) {}

  add(bytes: number, job: () => void): void {
    this.bytes += bytes;
    this.jobs.push(() => {
      this.bytes -= bytes;
      job();
    });
    while (this.bytes > MAX_BYTES) this.doOne();
    this.noteTraffic();
  }

  noteTraffic(): void {
    this.timer.refresh();
  }

  finish(): void {
    clearTimeout(this.timer);
    while (this.jobs.length) this.doOne();
  }

  private doNext(): void {
    this.doOne();
    if (this.jobs.length) this.timer.refresh();
  }

  private doOne(): void {
    try {
      this.jobs.shift()?.();
    } catch (error) {
      this.onProblem(error);
    }
  }
}
