// The recorder has a process of its own, where a test's fake timers and mocks do not reach it, and where it can answer
// a synchronous tool.
import { createInterface } from "node:readline";
import { packageFile } from "../../../project/store/package.js";
import type { Answer, Question } from "../messages.js";

export class RecorderProcess {
  private readonly child = process
    .getBuiltinModule("node:child_process")
    .spawn(process.execPath, [packageFile("dist", "cli.cjs"), "record-tests"], {
      env: { ...process.env, NODE_OPTIONS: undefined, NODE_V8_COVERAGE: "" },
    });
  private readonly lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  private readonly closed = new Promise((done) => this.child.on("close", done));
  private stderr = "";

  constructor() {
    const note = (text: unknown): void => {
      this.stderr += text;
    };
    this.child.on("error", note).stderr.on("data", note);
    this.child.stdin.on("error", () => {});
  }

  async ask(question: Question): Promise<Answer> {
    // A line reader may take U+2028 and U+2029 for line ends.
    const line = JSON.stringify(question).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
    this.child.stdin.write(`${line}\n`);
    const { done, value } = await this.lines.next();
    if (!done) return JSON.parse(value);
    await this.closed;
    throw new Error(`agentdiff's recorder has ended.\n${this.stderr}`);
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    await this.closed;
  }
}
