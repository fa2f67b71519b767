// Answers the questions of one process of a test runner, which runs one test at a time.
import { UserError } from "../../core/errors.js";
import { packageFile } from "../../project/store/package.js";
import type { Answer, Question } from "./messages.js";
import { RecordedTest } from "./recorded-test.js";
import { standInsOfFile } from "./stand-ins.js";

export class TestSession {
  private test?: RecordedTest;

  /** A user's mistake fails the one test, and the session goes on. */
  async answer(question: Question): Promise<Answer> {
    try {
      return await this.handle(question);
    } catch (error) {
      if (error instanceof UserError) return { failure: [error.message, ...error.details].join("\n") };
      throw error;
    }
  }

  /** Drops the run of a test that never ended. */
  async close(): Promise<void> {
    await this.answer({ ask: "end", outcome: "failed", env: {} });
  }

  private async handle(question: Question): Promise<Answer> {
    const { test } = this;
    switch (question.ask) {
      case "hooks":
        return { python_hooks: packageFile("dist", "hooks", "python") };
      case "stand-ins": {
        const { files, cwd, env, update } = question;
        return { stand_ins: Object.fromEntries(files.map((file) => [file, standInsOfFile(file, cwd, env, update)])) };
      }
      case "begin":
        await this.close();
        this.test = new RecordedTest(question);
        return this.test.begin();
      case "status":
        return test?.status() ?? {};
      case "end":
        this.test = undefined;
        return (await test?.end(question)) ?? {};
    }
  }
}
